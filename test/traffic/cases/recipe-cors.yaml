# The recipe "CORS".
# recipe: Set up
# recipe: CORS
# send: OPTIONS /cart Host=shop.corp.example sni=shop.corp.example port=443 Origin=https://a.example Access-Control-Request-Method=POST => 200
# send: POST /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: POST /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 200 shop/web
