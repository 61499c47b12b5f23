package s3

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Each case exports its settings, and then has only those, as a task would.
func TestExportedSettingsGiveTheSameClient(t *testing.T) {
	for name, profile := range map[string]string{
		"lasting keys":  "aws_access_key_id = id\naws_secret_access_key = hush\n",
		"expiring keys": "credential_process = cat ~/keys\n",
	} {
		t.Run(name, func(t *testing.T) {
			home := configure(t, "", "[default]\nregion = eu-north-1\nendpoint_url = http://127.0.0.1:1\n"+profile, "")
			expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
			writeFile(t, home+"/keys", fmt.Sprintf(`{"Version": 1, "AccessKeyId": "id", "SecretAccessKey": "hush", "Expiration": %q}`, expiry))
			describe := func() string {
				c, err := newClient()
				must(t, err)
				k, err := c.keys()
				must(t, err)
				found, err := k.lasting(t.Context())
				must(t, err)
				return fmt.Sprint(c.endpoint, c.region, found.AccessKeyID, found.SecretAccessKey, found.Expires)
			}
			want := describe()
			c, err := newClient()
			must(t, err)
			exported, err := c.export(t.Context())
			must(t, err)
			if strings.Contains(fmt.Sprintf("%s", exported.Settings), "hush") {
				t.Error("the keys are among the settings")
			}
			must(t, os.RemoveAll(home))
			home = configure(t, "", "", "")
			maps.Copy(exported.Settings.Variables, exported.Credentials.Variables)
			for variable, value := range exported.Settings.Variables {
				t.Setenv(variable, value)
			}
			for variable, content := range exported.Credentials.Files {
				t.Setenv(variable, filepath.Join(home, variable))
				writeFile(t, os.Getenv(variable), string(content))
			}
			if got := describe(); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestPresignMakesNoRequest(t *testing.T) {
	const object = "http://127.0.0.1:1/bkt/a%20b%2B%2541/program"
	for env, want := range map[string]string{"": object, "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=hush": object + "?X-Amz-"} {
		configure(t, env+" AWS_ENDPOINT_URL=http://127.0.0.1:1", "", "")
		download, err := buckets{offline(t, nil)}.Presign(t.Context(), "s3://bkt/a b+%41/program", time.Hour)
		if err != nil || !strings.HasPrefix(download.Address, want) || strings.Contains(download.Address, "hush") {
			t.Errorf("with %q: %s, %v", env, download.Address, err)
		}
	}
}
