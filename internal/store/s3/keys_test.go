package s3

import (
	"crypto/sha1"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
)

// newIssuer stands in for STS, SSO and a container's endpoint. Any other request fails the test.
func newIssuer(t *testing.T) string {
	var containerCalls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		later := time.Now().Add(time.Hour).UTC()
		switch action := r.FormValue("Action"); {
		case r.FormValue("RoleArn") == "arn:aws:iam::123456789012:role/barred":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>hush</Message></Error></ErrorResponse>")
		case action == "AssumeRoleWithWebIdentity" || action == "AssumeRole" && strings.Contains(r.Header.Get("Authorization"), "=base/"):
			fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
				"<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>", action, later.Format(time.RFC3339))
		case r.URL.Path == "/token":
			fmt.Fprint(w, `{"accessToken": "fresh", "expiresIn": 3600, "refreshToken": "next"}`)
		case r.URL.Path == "/federation/credentials" && r.Header.Get("X-Amz-Sso_bearer_token") == "fresh":
			fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": "sso", "secretAccessKey": "s", "sessionToken": "t", "expiration": %d}}`, later.UnixMilli())
		case r.URL.Path == "/container" && containerCalls.Add(1) == 1:
			http.Error(w, "slow down", http.StatusTooManyRequests)
		case r.URL.Path == "/container":
			fmt.Fprintf(w, `{"AccessKeyId": "container", "SecretAccessKey": "s", "Token": "t", "Expiration": %q}`, later.Format(time.RFC3339))
		default:
			t.Errorf("unexpected %s %s", r.Method, r.URL)
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func writeFile(t *testing.T, path, content string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o700))
}

const keysScript = `#!/bin/sh
printf '{"Version": 1, "AccessKeyId": "process:%s", "SecretAccessKey": "%s"}' "$1" "s$(cat)"
`

func TestKeys(t *testing.T) {
	const (
		// The SDK takes no general endpoint for SSO or a web identity, so each service is named.
		endpoints = " AWS_ENDPOINT_URL_STS=ISSUER AWS_ENDPOINT_URL_SSO=ISSUER AWS_ENDPOINT_URL_SSO_OIDC=ISSUER AWS_EC2_METADATA_SERVICE_ENDPOINT=ISSUER"
		base      = "[base]\naws_access_key_id = base\naws_secret_access_key = hush\n"
		role      = "role_arn = arn:aws:iam::123456789012:role/r\n"
		webRole   = "AWS_WEB_IDENTITY_TOKEN_FILE=~/token AWS_ROLE_ARN=arn:aws:iam::123456789012:role/r"
		sso       = "sso_session = s\nsso_account_id = 1\nsso_role_name = r\n[sso-session s]\nsso_region = us-east-1\nsso_start_url = http://127.0.0.1/start\n"
	)
	for name, c := range map[string]struct{ env, profile, want string }{
		"none":                  {"", "", "no keys"},
		"variables first":       {"AWS_PROFILE=base AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=e", "", "env e from AWS_ACCESS_KEY_ID"},
		"half the variables":    {"AWS_SECRET_ACCESS_KEY=hush", "", "set both"},
		"# in a secret":         {"", "aws_access_key_id = id\naws_secret_access_key = a#b;c\n", "id a#b;c from profile default"},
		"# starts a secret":     {"", "aws_access_key_id = id\naws_secret_access_key = #ab\n", "id #ab from"},
		"comment after secret":  {"", "aws_access_key_id = id\naws_secret_access_key = ab # old\n", "id ab from"},
		"role":                  {"", role + "source_profile = base\n", "AssumeRole s from profile default"},
		"barred role":           {"", "role_arn = arn:aws:iam::123456789012:role/barred\nsource_profile = base\n", "answered AccessDenied"},
		"role with MFA":         {"", role + "source_profile = base\nmfa_serial = m\n", "export-credentials"},
		"bare process":          {"", "credential_process = ~/keys\n", "process: s from"},
		"quoted process":        {"", `credential_process = "~/my tools/keys"` + "\r\n", "process: s from"},
		"quoted argument":       {"", `credential_process = "~/my tools/keys" "a b"` + "\n", "process:a b s from"},
		"failing process":       {"", "credential_process = false\n", "ended with exit status 1"},
		"garbled process":       {"", "credential_process = echo hush\n", "must print JSON"},
		"expired SSO token":     {"", sso, "sso s from profile default"},
		"web identity":          {webRole, "", "AssumeRoleWithWebIdentity s from the web identity"},
		"profile before web":    {webRole, "aws_access_key_id = id\naws_secret_access_key = ab\n", "id ab from profile"},
		"container after a 429": {"AWS_CONTAINER_CREDENTIALS_FULL_URI=ISSUER/container", "", "container s from the container's role"},
	} {
		t.Run(name, func(t *testing.T) {
			env := strings.ReplaceAll(c.env+endpoints, "ISSUER", newIssuer(t))
			home := configure(t, env, "[default]\n"+c.profile, base)
			writeFile(t, home+"/keys", keysScript)
			writeFile(t, home+"/my tools/keys", keysScript)
			writeFile(t, home+"/token", "token")
			writeFile(t, fmt.Sprintf("%s/.aws/sso/cache/%x.json", home, sha1.Sum([]byte("s"))),
				`{"accessToken": "stale", "expiresAt": "2001-01-01T00:00:00Z", "refreshToken": "r", "clientId": "c", "clientSecret": "c"}`)
			// A credential_process must not be able to read the job's input.
			input, err := os.Open(home + "/token")
			must(t, err)
			defer func(was *os.File) { os.Stdin = was; input.Close() }(os.Stdin)
			os.Stdin = input
			if got := describeKeys(); !strings.Contains(got, c.want) || strings.Contains(got, "hush") {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func describeKeys() string {
	c, err := loadConfig()
	if err != nil {
		return err.Error()
	}
	found, err := c.findKeys()
	if err != nil {
		return err.Error()
	}
	if found == nil {
		return "no keys"
	}
	key, err := found.Retrieve()
	return fmt.Sprint(key.AccessKeyID, " ", key.SecretAccessKey, " from ", found.source, err)
}

func TestRoleIsAskedForAtTheGeneralEndpoint(t *testing.T) {
	configure(t, "AWS_ENDPOINT_URL=http://127.0.0.1:1 AWS_MAX_ATTEMPTS=1",
		"[default]\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = base\n", "[base]\naws_access_key_id = id\naws_secret_access_key = s\n")
	c, err := loadConfig()
	must(t, err)
	var host string
	_, options := c.keySource()
	loaded, err := c.files.load(append(options, awsconfig.WithHTTPClient(&http.Client{Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
		host = r.URL.Host
		return nil, errors.New("not sent")
	})}))...)
	must(t, err)
	if _, err := loaded.Credentials.Retrieve(t.Context()); host != "127.0.0.1:1" {
		t.Errorf("asked %q: %v", host, err)
	}
}

func TestKeysAreRenewedOnlyNearTheirEnd(t *testing.T) {
	for lifetime, renewed := range map[time.Duration]bool{time.Hour: false, renewAhead / 2: true} {
		home := configure(t, "", "[default]\ncredential_process = sh ~/keys\n", "")
		writeFile(t, home+"/keys", fmt.Sprintf(`echo >>"$0.calls"; printf '{"Version": 1, "AccessKeyId": "id%%d", "SecretAccessKey": "s", "Expiration": %q}' $(wc -l <"$0.calls")`,
			time.Now().Add(lifetime).UTC().Format(time.RFC3339)))
		c, err := loadConfig()
		must(t, err)
		found, err := c.findKeys()
		must(t, err)
		if key, err := found.Retrieve(); err != nil || (key.AccessKeyID != "id1") != renewed {
			t.Errorf("keys good for %s: got %s, %v", lifetime, key.AccessKeyID, err)
		}
	}
}

func TestAuthorityBundleIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for profile, trusted := range map[string]bool{"": false, "ca_bundle = ~/ca.pem": true} {
		home := configure(t, "AWS_ENDPOINT_URL="+server.URL, "[default]\n"+profile, "")
		writeFile(t, home+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		_, err := Session{connect: sync.OnceValues(newClient)}.Stat("s3://bkt/key")
		if errors.Is(err, fs.ErrNotExist) != trusted {
			t.Errorf("with %q: %v", profile, err)
		}
	}
}
