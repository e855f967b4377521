"""Secrets in the forms that people save them in, and the harmless text that looks like them."""

import pytest

from engine.base.redaction import MARKER, Redactor

MADE = "q7Zk2LmX9vTb4RwN8cYd3HsF6gJp1AeU"
PASSWORDS = ["Zq7*Lm2x9K!4Wb8n", "Harbour1984!", "maple-violet-pebble-winter"]
KEYS = [MADE, "9f8e7d6c5b4a39281706f5e4d3c2b1a0"]

# Each is a file's name and its text, with § for the secret.
FOR_PASSWORDS = [
    ("zugaenge.csv", "Dienst;Benutzer;Passwort\nMail;lee;§"),
    ("sssd.conf", "[domain/corp]\nldap_default_authtok = §"),
    ("fstab", "//nas/share /mnt cifs username=lee,password=§,uid=1000 0 0"),
    ("profiles.yml", "shop:\n  outputs:\n    dev:\n      user: dbt\n      pass: §"),
    ("db.php", '$link = new mysqli("localhost", "shop", "§", "shop");'),
    ("mail.py", 'server.login("lee@example.org", "§")'),
    ("inventory", "web1 ansible_user=lee ansible_password=§"),
    (".env.production", "MAILER_PASSWORD_EU='§'"),
    ("deploy/app.env", 'export RABBIT_PASS="§"'),
    (".envrc", "export WAREHOUSE_LOGIN_PW='§'"),
    ("_netrc", "machine files.example.org\n  login deploy\n  password §"),
    ("pgpass.conf", "db.internal:5432:*:report:§"),
    (".pypirc", "[internal]\nusername = ci\npassword = §"),
    ("logins.csv", '"url","username","password","httpRealm"\n"https://a.example","kim","§",""'),
    ("vault_export.csv", "folder,name,login_uri,login_username,login_password\n,Shop,,kim,§"),
    ("config/database.yml", "production:\n  adapter: mysql2\n  password: §\n  pool: 5"),
    ("values.yaml", 'auth:\n  rootPassword: "§"'),
    ("group_vars/all.yml", "ansible_become_pass: '§'"),
    ("compose.yaml", "    environment:\n      - MARIADB_ROOT_PASSWORD=§"),
    ("grafana.ini", "[security]\nadmin_password = §"),
    ("gradle.properties", "signing.keyId=24875D73\nsigning.password=§"),
    ("build.gradle", 'release {\n    storePassword "§"\n}'),
    ("appsettings.json", '{"Default": "Server=db;User Id=sa;Password=§;Encrypt=true"}'),
    ("server.xml", '<Connector port="8443" keystorePass="§" />'),
    ("persistence.xml", '<property name="jakarta.persistence.jdbc.password" value="§"/>'),
    ("redis.conf", "port 6379\nrequirepass §"),
    (".msmtprc", "account work\nuser kim\npassword §"),
    ("wpa_supplicant.conf", 'network={\n    ssid="home"\n    psk="§"\n}'),
    ("terraform.tfvars", 'rds_master_password = "§"'),
    (".env", "DB_PASSWORD_READONLY=§"),
    (".env", "DBPASS=§ # rotated in May"),
    (".env.bak", "\ufeffSMTP_URL=smtp://me@example.com:§@smtp.example.com\r"),
    ("main.go", 'dsn := "app:§@tcp(db:3306)/app"'),
    ("compose.yml", "  POSTGRES_PASSWORD: §"),
    ("a.yml", "  client_secret: >-\n    §\n  port: 1"),
    ("", 'site;user;Password\r\n"a;\nb";kim;§\r'),
    ("settings.py", 'DATABASES = {"default": {"USER": "app", "PASSWORD": "§"}}'),
    ("local.py", 'LDAP_PASSWORD = os.getenv("LDAP_PASSWORD", "§")'),
    ("backup.sh", "mysqldump -u root -p'§' shop > shop.sql"),
    ("app.service", '[Service]\nEnvironment="IMAP_PASSWORD=§"'),
    ("config.toml", '[queue]\nurl = "amqp://worker:§@mq.internal:5672/"'),
    ("runtime.exs", 'config :shop, Shop.Repo,\n  username: "shop",\n  password: "§",'),
    ("deploy.ps1", "$AdminPassword = '§'"),
    ("setup.ps1", '$secure = ConvertTo-SecureString "§" -AsPlainText -Force'),
    ("setup.ps1", "ConvertTo-SecureString -AsPlainText -String '§'"),
    ("Dockerfile", "FROM postgres:16\nENV POSTGRES_PASSWORD §"),
    ("db.js", "const password = process.env.DB_PASSWORD || '§';"),
    ("db.ts", 'connect(process.env["DB_PASSWORD"] ?? "§");'),
    ("db.py", 'password = os.getenv("DB_PASSWORD") or "§"'),
    ("variables.tf", 'variable "db_password" {\n  type    = string\n  default = "§"\n}'),
]
FOR_KEYS = [
    ("kaggle.json", '{"username":"lee","key":"§"}'),
    ("auth.json", '{"github-oauth": {"git.example.org": "§"}}'),
    ("airflow.cfg", "[core]\nfernet_key = §"),
    ("consul.hcl", 'encrypt = "§"'),
    ("sonar-project.properties", "sonar.login=§"),
    ("Web.config", '<machineKey validationKey="§" validation="SHA1" />'),
    ("AndroidManifest.xml", '<meta-data android:name="geo.API_KEY" android:value="§"/>'),
    (".env.local", "GEOCODER=§"),
    (".env", "ALERT_HOOK=https://hooks.example.org/in/§"),
    (".dev.vars", "TURNSTILE_SECRET_STAGING=§"),
    (".npmrc", "//registry.example.org/:_authToken=§"),
    (".streamlit/secrets.toml", '[connections]\nweather = "§"'),
    ("credentials", "[backup]\naws_session_token = §"),
    ("secrets/api_token.txt", "§"),
    ("config/master.key", "§"),
    ("wg0.conf", "[Interface]\nPrivateKey = §"),
    ("rclone.conf", "[store]\ntype = b2\naccount = 0012ab\nkey = §"),
    ("newrelic.yml", "common:\n  license_key: '§'"),
    ("datadog.yaml", "site: example.org\napp_key: §"),
    ("kubeconfig", "users:\n- name: ci\n  user:\n    token: §"),
    ("secret.yaml", "kind: Secret\nstringData:\n  webhook: §"),
    ("hosts.yml", "git.example.org:\n    oauth_token: §"),
    ("application.yml", "jwt:\n  signing-key: §"),
    ("mcp.json", '{"headers": {"X-Api-Key": "§"}}'),
    ("local.settings.json", '{"Values": {"Ocp-Apim-Subscription-Key": "§"}}'),
    ("postman.json", '{"key": "clientSecret", "value": "§", "enabled": true}'),
    ("Info.plist", "<key>MapsAPIKey</key>\n<string>§</string>"),
    ("strings.xml", '<string name="maps_api_key">§</string>'),
    ("a.yml", "  pass: §"),
    (".env", "# the old one was §"),
    (".npmrc", "_auth=§"),
    ("keys.csv", "Access key ID,Secret access key\nkim,§"),
    ("secrets.json", '{"port": 1, "mail": "§"}'),
    ("", "API_KEY_MAPS=§"),
    ("config.js", "export const consumerSecret = `§`;"),
    ("config.go", 'const slackSigningSecret = "§"'),
    ("config.h", '#define CLOUD_AUTH_TOKEN "§"'),
    ("Makefile", "DEPLOY_TOKEN ?= §"),
    ("Dockerfile", "ARG REGISTRY_TOKEN=§"),
    ("config.fish", "set -gx TRACKER_API_KEY §"),
    ("fetch.sh", 'curl -H "PRIVATE-TOKEN: §" https://git.example.org/api'),
    ("notes.md", "- Service token: `§`"),
    ("nginx.conf", 'proxy_set_header X-Auth-Token "§";'),
    ("config.rs", 'const API_TOKEN: &str = "§";'),
    ("config.rs", 'static API_TOKEN: &\'static str = "§";'),
    ("Config.kt", 'val apiKey: String? = "§"'),
    ("server.js", "const token = jwt.sign({ id: user.id, role }, '§');"),
    ("auth.py", 'jwt.decode(token, "§", algorithms=["HS256"])'),
    ("devise.rb", "config.pepper = '§'"),
    (".mcp.json", '{"args": ["-y", "search-server", "--api-key", "§"]}'),
    (".mcp.json", '"args": [\n  "--access-token",\n  "§"\n]'),
]


@pytest.mark.parametrize(
    ("file", "form", "secrets"),
    [*((*form, PASSWORDS) for form in FOR_PASSWORDS), *((*form, KEYS) for form in FOR_KEYS)],
)
def test_a_secret_in_an_ordinary_form_is_hidden_and_stays_so(file, form, secrets):
    redact = Redactor()
    for secret in secrets:
        shown = redact(form.replace("§", secret) + "\n", file)
        assert secret[2:10] not in shown and secret[-8:] not in shown
        assert redact(shown) == shown == redact(shown, file)


@pytest.mark.parametrize(
    ("file", "form", "secret"),
    [
        ("a.json", '{"password": "§"}', "correct horse battery"),
        ("settings.py", "EMAIL_HOST_PASSWORD = '§'", "abcd efgh ijkl mnop"),
        (".env", "PIN=§", "4821"),
        (".env", "DB_PASSWORD=§", "abc"),
        (".env", "WALLET_MNEMONIC=§", "maple violet pebble winter"),
        (".env", "DB=postgres://app:§@db/shop", "ab/c#d?e"),
        (".env", "LOGIN=§", "hunter2024"),
        ("export.csv", "url,password,notes\nhttps://a.example,,§", "first pet was Rex"),
        ("setup.cfg", "[db]\n    password = §", "swordfish"),
    ],
)
def test_exactly_the_value_is_hidden(file, form, secret):
    assert Redactor()(form.replace("§", secret), file) == form.replace("§", MARKER)


def test_harmless_values_in_a_file_of_secrets_stay():
    text = (
        "# Local settings\nDEBUG=true\nPORT=8080\nAWS_REGION=eu-west-1\nLLM=gpt-4o-mini\nEMPTY=\n"
        "SITE=https://shop.example.org:8443/v2?lang=de\nREDIS=redis://localhost:6379/0\n"
        'APP_NAME="My Shop!"\nMAIL_FROM=ann@example.org\nUPLOADS=/var/lib/shop # big\n'
        "TENANT_ID=123e4567-e89b-12d3-a456-426614174000\nGIT_SHA=9fceb02d0ae598e95dc970b7\n"
        "API_KEY=your-api-key\nDB_PASSWORD=${POSTGRES_PASSWORD}\nTOKEN_TTL=3600\n"
        "TLS_KEY=./certs/site.key\nDATABASE_URL=postgres://user:password@localhost/db\n"
    )
    assert Redactor()(text, ".env") == text


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
        'api_key="your-api-key", token: "<token>", OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx',
        "SECRET_KEY=changeme\nAWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE\nAPI_KEY=sk-...",
        "postgres://user:password@localhost/db and curl -u user:pass and mysql -u a -p shop",
        '{"password": "Passwort", "confirmPassword": "Bestätigen", "token": "Jeton"}',
        "password: Mot de passe\nnew_password: wachtwoord\nold_password: Contraseña",
        '"password": "パスワード確認用", "dbPassword": "Datenbankpasswort", "secret": "geheim"',
        '"password": "must be at least 8 characters"',
        'existingSecret: "staging-db"\nsecretName: shop-tls-2024\nsecret: staging-db',
        "student,maths_pass,token\nann,1,walking\nbob,resit,quickly\n",
        'add_argument("--password", "--passwd"); run(["--password", "--verbose", "--token", "-"])',
        'Give "password" or "keyring". pepper = "freshly ground"; shown = password || "(none)"',
        'variable "password_length" {\n  default = "sixteen"\n}\njwt.sign(claims, "your-secret")',
        "  passwd: HTTPPasswordMgr\n  password: SecretStr\n  password: new_password",
    ],
)
@pytest.mark.parametrize("file", ["", "de.yml", "locales/de/credentials.json", ".env.example"])
def test_placeholders_translations_and_plain_words_stay(text, file):
    assert Redactor()(text, file) == text


def test_colour_codes_hide_nothing_from_the_rules_and_are_kept():
    form = "DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=\x1b[32m{}\x1b[0m\n"
    assert Redactor()(form.format("hunter\x1b[1m2024")) == form.format(MARKER)
