package s3

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// configure gives the test a home folder with these files, and no AWS variables but those in env.
func configure(t *testing.T, env, config, credentials string) (home string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for pair := range strings.FieldsSeq(strings.ReplaceAll(env, "~", home)) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	for name, content := range map[string]string{"AWS_CONFIG_FILE": config, "AWS_SHARED_CREDENTIALS_FILE": credentials} {
		t.Setenv(name, filepath.Join(home, name))
		must(t, os.WriteFile(os.Getenv(name), []byte(strings.ReplaceAll(content, "~", home)), 0o600))
	}
	return home
}

// These cases only choose a server. None makes a request.
func TestConfig(t *testing.T) {
	const profiles = "\ufeff[default]\r\nregion = eu-west-1\r\n" +
		"[profile lab]\r\nendpoint_url = http://127.0.0.1:1\r\nmax_attempts = 3\r\ns3 =\r\n  addressing_style = path\r\n" +
		"[profile split]\nregion = b\n" +
		"[profile served]\nendpoint_url = http://127.0.0.1:1\nservices = mine\n[services mine]\ns3 =\n  endpoint_url = http://127.0.0.1:4\n"
	const keys = "[split]\naws_access_key_id = id\naws_secret_access_key = hush\nendpoint_url = http://127.0.0.1:5\n"
	for env, want := range map[string]string{
		"":                     "https://s3.amazonaws.com eu-west-1 10",
		"AWS_DEFAULT_REGION=a": " a 10",
		"AWS_PROFILE=lab":      "http://127.0.0.1:1 us-east-1 3",
		"AWS_PROFILE=split":    ":5 b",
		"AWS_PROFILE=served":   ":4 ",
		"AWS_PROFILE=served AWS_ENDPOINT_URL=http://127.0.0.1:2":                                                   ":2 ",
		"AWS_PROFILE=served AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true":                                              "https://s3.amazonaws.com",
		"AWS_PROFILE=lab AWS_ENDPOINT_URL=http://127.0.0.1:2 AWS_REGION=a AWS_DEFAULT_REGION=b AWS_MAX_ATTEMPTS=7": ":2 a 7",
		"AWS_ENDPOINT_URL=http://127.0.0.1:2 AWS_ENDPOINT_URL_S3=http://127.0.0.1:3/":                              ":3/",
		"AWS_PROFILE=lob":                           "AWS_PROFILE names lob",
		"AWS_MAX_ATTEMPTS=-1":                       "from 1 up",
		"AWS_MAX_ATTEMPTS=many":                     "AWS_MAX_ATTEMPTS=many",
		"AWS_CA_BUNDLE=~/absent":                    "absent: no such file",
		"AWS_ENDPOINT_URL=127.0.0.1:9000":           "must look like",
		"AWS_ENDPOINT_URL=http://id:hush@127.0.0.1": "must look like",
	} {
		t.Run(env, func(t *testing.T) {
			configure(t, env, profiles, keys)
			c, err := loadConfig()
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("%s %s %d", c.endpoint, c.region, c.attempts)
			}
			if !strings.Contains(got, want) || strings.Contains(got, "hush") {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// offline returns a session whose requests go to a function, and to no socket.
func offline(t *testing.T, transport transportFunc) Session {
	c, err := newClient()
	must(t, err)
	c.transport = transport
	return Session{connect: func() (*client, error) { return c, nil }}
}

func TestAmazonHostsAreDualStackOnlyOnRequest(t *testing.T) {
	for env, want := range map[string]string{
		"": "bkt.s3.eu-west-1.amazonaws.com",
		"AWS_ENDPOINT_URL=https://s3.eu-west-1.amazonaws.com":           "bkt.s3.eu-west-1.amazonaws.com",
		"AWS_ENDPOINT_URL=https://s3.dualstack.eu-west-1.amazonaws.com": "bkt.s3.dualstack.eu-west-1.amazonaws.com",
		"AWS_USE_DUALSTACK_ENDPOINT=true":                               "bkt.s3.dualstack.eu-west-1.amazonaws.com",
	} {
		t.Run(env, func(t *testing.T) {
			configure(t, env+" AWS_REGION=eu-west-1 AWS_MAX_ATTEMPTS=1", "", "")
			var host string
			_, _ = offline(t, func(r *http.Request) (*http.Response, error) {
				host = r.URL.Host
				return nil, errors.New("not sent")
			}).Stat("s3://bkt/key")
			if host != want {
				t.Errorf("asked %s, want %s", host, want)
			}
		})
	}
}

func TestPanicInAListingComesBack(t *testing.T) {
	configure(t, "AWS_ENDPOINT_URL=http://127.0.0.1:1", "", "")
	s := offline(t, func(*http.Request) (*http.Response, error) { panic("a bug") })
	if _, ok := errors.AsType[*bug.Error](s.List("s3://bkt/", func(store.Entry) bool { return true })); !ok {
		t.Error("the panic did not come back as an error")
	}
}
