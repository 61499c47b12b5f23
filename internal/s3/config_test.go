package s3

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These cases only choose where to look for keys and servers. None makes a request.
func TestConfig(t *testing.T) {
	const profiles = "\ufeff[default]\r\nregion = eu-west-1\r\n[profile lab]\r\nendpoint_url = http://127.0.0.1:1\r\ns3 =\r\n  addressing_style = path\r\n[profile admin]\r\nrole_arn = x\r\n"
	const keys = "[lab]\naws_access_key_id = id\naws_secret_access_key = hush\n"
	for _, c := range []struct{ env, credentials, want string }{
		{"", keys, `https://s3.amazonaws.com "eu-west-1" the instance's role`},
		{"AWS_EC2_METADATA_DISABLED=True AWS_DEFAULT_REGION=a", keys, `"a" no keys`},
		{"AWS_PROFILE=lab", keys, `http://127.0.0.1:1 "" profile lab`},
		{"AWS_PROFILE=lab AWS_ENDPOINT_URL=http://127.0.0.1:2 AWS_REGION=a AWS_DEFAULT_REGION=b", keys, `:2 "a"`},
		{"AWS_ENDPOINT_URL=http://127.0.0.1:2 AWS_ENDPOINT_URL_S3=http://127.0.0.1:3/", keys, ":3/"},
		{"AWS_PROFILE=lab AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=hush", keys, `"" AWS_ACCESS_KEY_ID`},
		{"AWS_SECRET_ACCESS_KEY=hush", keys, "set both"},
		{"AWS_PROFILE=lob", keys, "AWS_PROFILE names lob"},
		{"AWS_PROFILE=admin", keys, "assumes a role"},
		{"AWS_MAX_ATTEMPTS=0", keys, "from 1 up"},
		{"AWS_ENDPOINT_URL=127.0.0.1:9000", keys, "must look like"},
		{"AWS_ENDPOINT_URL=http://id:hush@127.0.0.1", keys, "must look like"},
		{"", "[default]\nhush\n", "has a line that is neither"},
	} {
		t.Run(c.env, func(t *testing.T) {
			for _, pair := range os.Environ() {
				if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
					t.Setenv(name, "")
				}
			}
			for pair := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			for name, content := range map[string]string{"AWS_CONFIG_FILE": profiles, "AWS_SHARED_CREDENTIALS_FILE": c.credentials} {
				t.Setenv(name, filepath.Join(t.TempDir(), "file"))
				must(t, os.WriteFile(os.Getenv(name), []byte(content), 0o600))
			}
			if got := describeConfig(); !strings.Contains(got, c.want) || strings.Contains(got, "hush") {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func describeConfig() string {
	c, err := loadConfig()
	if err != nil {
		return err.Error()
	}
	provider, source, err := c.keys()
	if err != nil {
		return err.Error()
	}
	if provider == nil {
		source = "no keys"
	}
	return fmt.Sprintf("%s %q %s", c.endpoint, c.region, source)
}
