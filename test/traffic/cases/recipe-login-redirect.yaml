# The recipe "A login redirect".
# recipe: Set up
# recipe: A login redirect
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 302 https://sso.corp.example/login
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 Cookie=token={token} => 200 shop/web
