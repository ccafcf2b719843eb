package redact

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// In the tables, «…» marks what must be redacted, and all other text must be preserved. RANDOM(n) is
// expanded and ^ is removed, so that the source contains nothing that a secret scanner matches.
var (
	randomMarker = regexp.MustCompile(`RANDOM\((\d+)\)`)
	secretMarker = regexp.MustCompile(`(?s)«.*?»`)
	numberMarker = regexp.MustCompile(`([:,\[]\s*)«\d+»`)
)

func expandSample(sample string) string {
	return randomMarker.ReplaceAllStringFunc(strings.ReplaceAll(sample, "^", ""), func(marker string) string {
		var length int
		_ = json.Unmarshal([]byte(randomMarker.FindStringSubmatch(marker)[1]), &length)
		return strings.Repeat("q7Zk2xWm9Lp4Rv8Tn3Bc", length/20+1)[:length]
	})
}

// checkSample checks Text, its idempotence and, for a sample that is valid JSON, JSON.
func checkSample(t *testing.T, r *Redactor, sample string) {
	t.Helper()
	sample = expandSample(sample)
	input := strings.NewReplacer("«", "", "»", "").Replace(sample)
	expected := secretMarker.ReplaceAllString(sample, Mask)
	if actual := r.Text(input); actual != expected {
		t.Errorf("Text(%q):\n     got %s\nexpected %s", input, actual, expected)
	} else if secondResult := r.Text(actual); secondResult != actual {
		t.Errorf("Text(%q) = %q, expected redacted text to be unchanged", actual, secondResult)
	}
	if !json.Valid([]byte(input)) {
		return
	}
	expected = secretMarker.ReplaceAllString(numberMarker.ReplaceAllString(sample, `$1"«»"`), Mask)
	if actual := string(r.JSON([]byte(input))); actual != expected {
		t.Errorf("JSON(%q):\n     got %s\nexpected %s", input, actual, expected)
	}
}

func checkSamples(t *testing.T, r *Redactor, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		checkSample(t, r, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n"))
	}
}

func TestSecretsAreRedacted(t *testing.T) { checkSamples(t, nil, secretSamples) }

func TestOrdinaryValuesAreUnchanged(t *testing.T) { checkSamples(t, nil, ordinarySamples) }

const secretSamples = `
{"user":"kit","password":"«two \" words»","n":1}
{"pwd":"«Plum-tree-1»","pass":"«Plum-tree-2»","passwd":"«plumtree»"}
{"newPassword":"«Plum3»","confirm_password":"«Plum4»","passwordConfirmation":"«Plum5»","password2":"«Plum6»"}
{"newPasswordValue":"«Plum7tree»","passwordInput":"«Plum8tree»","password_hash":"«$2b$10$RANDOM(20)»"}
{"password":"«violet kettle harbor»"}
{"password":"«my secret password»"}
{"password":"«Sunflower»"}
{"password":"«password»"}
{"password":"«do-not-log-me»"}
{"password":«482913»}
{"PGPASSWORD":"«plum»","DB_PASS":"«plum»","smtp.pass":"«plumtree»"}
{"passphrase":"«violet kettle»","passcode":"«771204»"}
{"password":{"value":"«plumtree»","error":"Too short","touched":true}}
{"passwords":["«plumtree»","«peartree»"]}
{"accessToken":"«abc»","refresh_token":"«def»","ID-TOKEN":"«ghi»"}
{"token":"«demo-k3j2h1x»","tokenValue":"«tv_5544ddeeff»"}
{"token":"«opaque»"}
{"csrftoken":"«RANDOM(16)»","JSESSIONID":"«RANDOM(16)»"}
{"pushToken":"«RANDOM(24)»","resetPasswordToken":"«RANDOM(24)»"}
{"tokens":{"access":"«RANDOM(24)»","refresh":"«RANDOM(24)»","expiresIn":3600}}
{"tokens":["«RANDOM(24)»"]}
{"auth":"«Qp42auth19cd»","refresh":"«n3wer8822xyz»"}
{"accessJwt":"«RANDOM(20)»","sessionId":"«RANDOM(20)»"}
{"sessionKey":"«sk5544ddee33»","authKey":"«ak5544ddee33»"}
{"apiKey":"«k»","API_KEY_PROD":"«plum»","x-api-key":"«plum»","apikey":"«plum»"}
{"clientSecret":"«cs55443322»","AWS_SECRET_ACCESS_KEY":"«RANDOM(40)»"}
{"privateKey":"«0xRANDOM(64)»"}
{"secret":"«JBSWY3DPEHPK3PXP»"}
{"secrets":{"database":"«plumtree7»","region":"eu-west-1"}}
{"credentials":{"username":"kit2027","password":"«plumtree»"}}
{"credentials":"«kit:plumtree»"}
{"cookies":{"sid":"«s%3ARANDOM(20)»","consent":"accepted"}}
{"code_verifier":"«RANDOM(43)»","codeVerifier":"«RANDOM(43)»","authorizationCode":"«RANDOM(20)»"}
{"code":"«RANDOM(32)»","state":"open"}
{"otp":"«481516»","pin":"«9021»","cvc":"«314»","cvv":«123»}
{"pinCode":«9021»,"verificationCode":"«A1B2C3»","ssn":"«000-12-3456»"}
{"cardNumber":"«4242 4242 4242 4242»","card":{"number":"«4242424242424242»","exp_month":12}}
{"mnemonic":"«able about above absent absorb abstract»"}
{"seedPhrase":"«must please short long able about above absent absorb abstract absurd abuse»"}
{"mnemonic":["«able»","«valid»"]}
{"recoveryCodes":["«ab12-cd34»","«ef56-gh78»"]}
[["auth_token","«RANDOM(20)»"],["theme","dark"]]
[["@app:token","«opaque»"]]
{"[Map]":[["password","«PlumTree99»"]]}
["password","«plumtree7»"]
{"name":"Authorization","value":"«RANDOM(20)»"}
{"value":"«plumtree»","name":"password"}
[{"key":"apiKey","enabled":true,"value":"«plum»"},{"key":"theme","value":"dark"}]
{"headers":[{"name":"Cookie","value":"«a=b»"}]}
{"type":"field","value":"«plum»","msg":"Invalid value","path":"password"}
{"Authorization":"Bearer «plum»","Proxy-Authorization":"«RANDOM(20)»"}
{"body":"{\"apiKey\":\"«a\\\"b»\",\"n\":1}"}
{"error":{"config":{"data":"{\"password\":\"«plumtree»\"}"}}}
{"errors":{"password":"«plumtree7»"}}
{ refreshToken: '«abc»', n: 1 }
{"secret":"«RANDOM(12)»
"password" => "«plumtree»"
Password: «violet kettle harbor»
password: «plumtree» failed to verify
password: «plum7tree» is wrong
Invalid password: «plum7tree»
password «plumtree22»
password «violetkettle»
login --password «plum7tree» --verbose
got token «RANDOM(24)»
Access token is «RANDOM(24)»
API key: «plum»
Your OTP is «481516»
otp: «481 516», sent
Seed phrase: «able about above absent absorb abstract»
card number: «4242 4242 4242 4242», saved
DB_PASSWORD=«123456» next
password=«a&b;c,d9»
user=kit&password=«plum»&remember=1
user%5Bpassword%5D=«plum»&user[pin]=«1234»
5" disk {"password":"«plumtree»"}
GET /a?access_token=«abc»&page=2
/cb?code=«4f0a1b2c3d4e5f»&pin=«1234»&key=name
myapp://oauth?code=«4%2F0RANDOM(30)»&state=xyz
myapp://done#access_token=«RANDOM(20)»&token_type=bearer
/login?next=%2Fcb%3Ftoken%3D«RANDOM(20)»%26page%3D2
https://bucket.example/a.png?X-Amz-Signature=«RANDOM(40)»&X-Amz-Expires=60
https://maps.example/tile?key=«RANDOM(30)»&sig=«RANDOM(30)»
redis://:«plumtree»@cache.acme.com:6379 https://acme.com?to=«kit@acme.com»
postgres://kit:«p@ss»@db/x
https://«0a1b»@errors.acme.io/4
<wsse:Password>«open sesame»</wsse:Password>
<input name="password" value="«plumtree»"><input name="city" value="Oslo">
Authorization: Digest «a="b", c=d»⏎next
Authorization: Bearer «plum» was sent
Authorization: «Custom RANDOM(20)»
Cookie: «a=1; b=2»
sent Bearer «abc123def».
Basic «a2l0OnBsdW10cmVl»
signed in «ey^JhbGciOiJIUzI1NiJ9.ey^JzdWIiOiIxIn0.c2lnbmF0dXJl» ok
using «sk_^live_RANDOM(24)» and «ek_^test_RANDOM(30)»
confirm «pi_RANDOM(24)_^secret_RANDOM(24)»
«wh^sec_RANDOM(32)» «sb_^secret_RANDOM(30)»
«sk^-proj-RANDOM(40)»
«gh^p_RANDOM(36)» «gl^pat-RANDOM(20)» «np^m_RANDOM(36)»
«xo^xb-RANDOM(24)» «AK^IAQQQQ7777ZZZZ2222»
«AI^zaRANDOM(35)» «ya^29.RANDOM(40)» «1/^/0RANDOM(50)»
«RANDOM(22):AP^A91RANDOM(60)»
ExponentPushToken[«RANDOM(22)»]
-----BEGIN RSA PRIV^ATE KEY-----«⏎MII⏎»-----END RSA PRIV^ATE KEY-----
card[number]=«4242424242424242»&card[exp_month]=12
MAPS_KEY=«RANDOM(32)» symKey=«RANDOM(64)»
{"mnemonic":{"phrase":"«able able able able able able»"},"sid":"«RANDOM(32)»"}
[auth] token refreshed: «RANDOM(40)», token -> «RANDOM(40)»
setItem("authToken", "«RANDOM(30)»")
log('password', '«violetkettle»'); log('Password:', '«violet kettle harbor»');
«xp^rv9RANDOM(106)»
signed in as «Jane.Doe+x@mail.acme.co.uk».
<«a@163.com»>, «josé@corp.internal», «kit@notexample.com»
/users/«jane@acme.com»/orders?to=«jane%40acme.com»&page=2
"hi\n«jane@acme.com»"
`

const ordinarySamples = `
{"nextPageToken":"CAoQAA","pageToken":"RANDOM(20)","NextToken":"RANDOM(40)","syncToken":"RANDOM(20)"}
{"maxTokens":4096,"tokenType":"bearer","expires_in":3600,"tokens":120}
{"token":"USDC","tokenId":42,"tokenAddress":"0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"}
{"token":"0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"}
{"token":{"symbol":"ETH","decimals":18,"name":"Ether"}}
{"token":"Bitcoin"}
{"token":"stETH"}
{"token":3}
{"token":null,"password":"","secret":false,"apiKey":"[undefined]"}
{"tokens":["hello","world"],"usage":{"total_tokens":57}}
{"tokens":[{"symbol":"BTC","price":61000}]}
{"designToken":"color.primary","token":"colors.blue.500"}
{"token":"#ff8800"}
{"key":"home-Zx81","routeKey":"Profile-k3j2h1","queryKey":["todos",1]}
{"key":"RANDOM(24)","id":"RANDOM(24)","publicKey":"RANDOM(44)"}
{"hasPassword":true,"passwordStrength":"weak","isSecret":false}
{"showPassword":"yes","hasPassword":1}
{"password":"Must be at least 8 characters"}
{"password":"Needs 8 or more characters"}
{"password":["This field is required."]}
{"password":"too short"}
{"password":"required"}
{"password":"PASSWORD_TOO_SHORT"}
{"password":"errors.password.required"}
{"password":{"type":"minLength","message":"Too short"}}
{"errors":{"password":"zu kurz","email":"Required"}}
{"fieldErrors":{"password":["trop court"]}}
{"labels":{"password":"Lykilorð"}}
{"errors.password":"zu kurz"}
{"password":"Password","confirmPassword":"Confirm password","newPassword":"New password"}
{"forgotPassword":"Lost your password?"}
{"password":"Mot de passe"}
{"password":"Contraseña"}
{"password":"パスワード"}
{"password":"密码至少8位"}
{"password":"At least {{count}} characters"}
{"password":"********"}
{"password":"${PASSWORD}"}
{"onChangePassword":"[Function onChangePassword]"}
{"grant_type":"password","type":"password","autoComplete":"current-password"}
{"label":"Password","value":"password"}
{"keys":["token","user"],"path":["password"]}
[["Access-Control-Allow-Credentials","yes"]]
{"apiKey":"Enter your API key"}
{"accessToken":"expired"}
{"refreshToken":"https://api.example/refresh"}
{"auth":{"status":"signedIn","user":{"id":7,"name":"Sam"}}}
{"auth":"oauth2","access":"read-only","refresh":"manual"}
{"session":{"startedAt":"2027-01-08","screen":"Home"}}
{"session":"mobile@fix-login","refresh":"2027-01-08T10:20:30.400Z"}
{"credentials":"include","mode":"cors"}
{"credentials":"same-origin"}
{"cookies":{"consent":"accepted"}}
{"cookies":["chocolate chip","oatmeal"]}
{"cookie":"oatmeal"}
{"pin":{"lat":52.1,"lng":4.3}}
{"pin":"top","otp":"Enter the code","cvc":"CVC"}
{"spin":"1234","shipping":"1234","compass":"north","bypass":"cache"}
{"pass":true,"boardingPass":"Gate 12"}
{"secret":"Santa"}
{"seed":42,"card":"visa","cardNumber":"Card number"}
{"code":"auth/wrong-password"}
{"code":"ERR_NETWORK","statusCode":500,"zipCode":"12345"}
{"author":"Jane Austen","authority":"RANDOM(20)"}
{"tokenizer":"cl100k_base","secretary":"kit42x","keyboard":"RANDOM(12)"}
{"passphrase":"Passphrase","auth.wrongPassword":"Das ist falsch","ChangePassword":"/settings/password"}
{"password":"Use a-z, A-Z, 0-9 and one of !@#$%"}
mutation Login($password: String!) { login(password: $password) { token } }
WindowManager: token=android.os.BinderProxy@5f3a2b1 token=Token{5f3a2b1 ActivityRecord}
log('token:', token, 'password: ' + typed); setError('password', 'required');
Using token v2.1.0-beta3
Unexpected token: <
JSON Parse error: Unexpected token: u
SyntaxError: Unexpected token '<'
SyntaxError: Unexpected token (3:14)
SyntaxError: Unexpected token: punc
Invalid password: too short
Missing token: please sign in again
Failed to refresh token: Network request failed
Error: Missing token: user signed out
Authorization: denied
Authorization: denied because the user has no role admin
Authorization: Bearer undefined
secret: Santa
The design token: color.primary is unknown
password changed for user 42
password updated
Password requirements
Forgot password?
Password: Required
Enter your password: at least 8 characters
token expires in 3600 seconds
token expired 2027-01-08T10:20:30Z
Basic plan selected
Basic information/settings/page
Bearer token missing
Basic information about the bearer of this
Each child in a list should have a unique "key" prop
const token = await getToken();
const password = readPassword(form);
login({ password: form.password })
if (token === other) tokens.map(token => token.id)
interface Login { password: string; token?: string }
task-1234567890abcdefghijklmnop failed
risk-assessment-for-the-quarter-2027 sk-learning-path-introduction-1
https://api.example/items?code=NL&state=open&key=price
GET /items?code=SUMMER-SALE-2027&key=user.profile.name
GET /orders?pageToken=order-10001
GET /swap?token=USDC
GET /auth/token 200 in 12 ms
POST https://api.example/oauth/token 401 in 1200 ms
http://127.0.0.1:8081/node_modules/@scope/pkg/index.bundle
at refreshToken (http://127.0.0.1:8081/index.bundle:1200:34)
at src/auth/token.ts:120:14
at://did:plc:abc123/app.bsky.feed.post/3k
https://maps.example/@52.37,4.89,12z
git@github.com:acme/app.git
alice@mastodon.example posted
@alice@mastodon.social
jane@example.com, kit@mail.example.org, sam@shop.test, jane%40example.net
mobile@fix-login mobile@release-1.2 app@my.branch
react@19.1.0 expo@57.0.0-canary.app pkg@5.x.dev @scope/pkg@latest.dev
assets/logo@3x.webp clip@1.5x.mov video@hd.mov bundle@main.zip
onPress@index.bundle:1:2 render@http://127.0.0.1:8081/index.bundle
e4 textbox "Password" #password 16,200 358x44 [8 characters] focused
`
