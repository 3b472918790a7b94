# The recipe "Protect a route".
# recipe: Set up
# recipe: Protect a route
# condition: shop/web Enforced => True
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key=wrong => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key=shop => 200 shop/web
