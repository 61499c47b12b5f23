package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
)

// profileFiles are ~/.aws/config and ~/.aws/credentials. The SDK parses them, after
// respell has changed the few spellings that it would misread.
type profileFiles struct{ config, credentials profileFile }

type profileFile struct {
	path string
	// respelt is nil if the file can be read as it is.
	respelt []byte
}

func readProfileFiles(env awsconfig.EnvConfig) (profileFiles, error) {
	config, configErr := readProfileFile(cmp.Or(env.SharedConfigFile, awsconfig.DefaultSharedConfigFilename()))
	credentials, credentialsErr := readProfileFile(cmp.Or(env.SharedCredentialsFile, awsconfig.DefaultSharedCredentialsFilename()))
	return profileFiles{config, credentials}, cmp.Or(configErr, credentialsErr)
}

func readProfileFile(path string) (profileFile, error) {
	file := profileFile{path: path}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if respelt := respell(content); !bytes.Equal(respelt, content) {
		file.respelt = respelt
	}
	return file, err
}

func respell(content []byte) []byte {
	// A byte-order mark would hide the first profile.
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	// After a space, a secret that starts with # or ; would pass for a comment.
	secret := regexp.MustCompile(`(?im)^([ \t]*aws_secret_access_key[ \t]*[=:])[ \t]+([#;])`)
	content = secret.ReplaceAll(content, []byte("$1$2"))
	// The SDK would give the command our stdin, which may be the job's input. It would also strip
	// the first and last quote of a line such as "/my tools/keys" "a b", which this prefix prevents.
	process := regexp.MustCompile(`(?im)^([ \t]*credential_process[ \t]*[=:])[ \t]*([^\s#;])`)
	return process.ReplaceAll(content, []byte("$1 exec </dev/null; $2"))
}

// open returns a name under which the SDK can read the file once. A respelt one comes
// through a pipe, so that its keys are never copied to a disk.
func (f profileFile) open() (name string, done func(), err error) {
	if f.respelt == nil {
		return f.path, func() {}, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	go func() {
		_, _ = w.Write(f.respelt) // Fails only once the reader is done.
		w.Close()
	}()
	return fmt.Sprint("/dev/fd/", r.Fd()), func() { r.Close() }, nil
}

func (f profileFiles) load(options ...func(*awsconfig.LoadOptions) error) (aws.Config, error) {
	config, done, err := f.config.open()
	if err != nil {
		return aws.Config{}, err
	}
	defer done()
	credentials, done, err := f.credentials.open()
	if err != nil {
		return aws.Config{}, err
	}
	defer done()
	return awsconfig.LoadDefaultConfig(context.Background(), append(options, awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithSharedConfigFiles([]string{config}), awsconfig.WithSharedCredentialsFiles([]string{credentials}))...)
}

// endpointBesideKeys returns the endpoint_url of the credentials file, which the SDK drops
// if the profile is in both files.
func (f profileFiles) endpointBesideKeys(profile string) string {
	name, done, err := f.credentials.open()
	if err != nil {
		return ""
	}
	defer done()
	alone, _ := awsconfig.LoadSharedConfigProfile(context.Background(), profile, func(o *awsconfig.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{}, []string{name}
	}) // An error means that the file has no whole profile of that name.
	return alone.BaseEndpoint
}
