# The recipe "A public /health".
# recipe: Set up
# recipe: A public /health
# send: GET /health Host=shop.corp.example sni=shop.corp.example port=443 => 200
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /health/../cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET //admin/health Host=shop.corp.example sni=shop.corp.example port=443 => 40[013]
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 200 shop/web
