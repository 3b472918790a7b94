# The recipe "Redirect to HTTPS".
# recipe: Set up
# recipe: Redirect to HTTPS
# send: GET /cart Host=shop.corp.example port=80 => 301 https://shop.corp.example/cart
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 200 shop/web
