package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const defaultAttempts = 10

// A config is what the AWS variables and profile say.
type config struct {
	endpoint *url.URL
	region   string
	attempts int
	caBundle string
	// profile is "" unless one is asked for, or a default one is written down.
	profile  string
	settings map[string]string
}

func loadConfig() (config, error) {
	c := config{profile: os.Getenv("AWS_PROFILE"), settings: map[string]string{}, attempts: defaultAttempts}
	if err := c.readProfile(); err != nil {
		return c, err
	}
	c.region = c.setting("region", "AWS_REGION", "AWS_DEFAULT_REGION")
	c.caBundle = c.setting("ca_bundle", "AWS_CA_BUNDLE")
	var err error
	if attempts := c.setting("max_attempts", "AWS_MAX_ATTEMPTS"); attempts != "" {
		if c.attempts, err = strconv.Atoi(attempts); err != nil || c.attempts < 1 {
			return c, errors.New("AWS_MAX_ATTEMPTS, or the profile's max_attempts, must be a number from 1 up")
		}
	}
	c.endpoint, err = url.Parse(cmp.Or(c.setting("endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || !namesOnlyServer(c.endpoint) {
		return c, errors.New("AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or the profile's endpoint_url must look like https://host:port, with no user or path")
	}
	return c, nil
}

func namesOnlyServer(u *url.URL) bool {
	hasMore := u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != ""
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !hasMore
}

func (c config) setting(key string, variables ...string) string {
	for _, name := range variables {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return c.settings[key]
}

func (c *config) readProfile() error {
	home, _ := os.UserHomeDir() // Without one there are no files to find.
	name, found := cmp.Or(c.profile, "default"), false
	paths := []string{
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials")),
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		file, err := ini.Load(content)
		if err != nil { // The parser's error quotes the line, which may be a key.
			return fmt.Errorf("%s has a line that is neither [profile] nor name = value; mend it", path)
		}
		for _, section := range file.Sections() {
			if section.Name() == name || section.Name() == "profile "+name {
				found = true
				maps.Copy(c.settings, section.KeysHash())
			}
		}
	}
	if found {
		c.profile = name
	} else if c.profile != "" {
		return fmt.Errorf("AWS_PROFILE names %s, which is in neither %s nor %s", name, paths[0], paths[1])
	}
	return nil
}

// keys chooses where credentials come from, and says where for messages. It asks no one.
// The provider is nil if there is nowhere to look.
func (c config) keys() (provider credentials.Provider, source string, err error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	role := &credentials.IAM{Client: &http.Client{Timeout: 10 * time.Second}}
	switch {
	case id != "" && secret != "":
		return &credentials.EnvAWS{}, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", nil
	case id != "" || secret != "":
		return nil, "", errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	case c.settings["role_arn"] != "":
		return nil, "", fmt.Errorf("profile %s assumes a role, which mrstream cannot do; first run: eval \"$(aws configure export-credentials --format env)\"", c.profile)
	case cmp.Or(c.settings["aws_access_key_id"], c.settings["credential_process"], c.settings["sso_role_name"]) != "":
		return &credentials.FileAWSCredentials{Profile: c.profile}, "profile " + c.profile, nil
	case c.setting("", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return role, "the container's role", nil
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return nil, "", nil
	}
	role.Client.Timeout = time.Second // Outside EC2 nothing answers.
	return role, instanceRole, nil
}

const instanceRole = "the instance's role"
