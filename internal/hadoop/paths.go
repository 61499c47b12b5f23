package hadoop

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/store/stores"
)

const supportedPaths = "use local paths or file: URIs, or whole URLs that start with hdfs://, webhdfs:// or s3a://"

var uriPattern = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)|/)(.*)$`)

// localPath returns the path that a path or a file: URI stands for.
func localPath(uri string) (string, error) {
	match := uriPattern.FindStringSubmatch(uri)
	switch {
	case match == nil:
		return uri, nil
	case !strings.EqualFold(match[1], "file"):
		return "", fmt.Errorf("the file system %s: is not supported; %s", match[1], supportedPaths)
	case match[2] != "" && match[2] != "localhost":
		return "", fmt.Errorf("it names the host %s; a file: URI starts with file:/// and an absolute path", match[2])
	}
	return "/" + strings.TrimPrefix(match[3], "/"), nil
}

// A pathError is a fault of the job's input or output paths, which has an exit status of its own.
type pathError struct{ error }

func (e pathError) Unwrap() error { return e.error }

// resolve returns the name that the stores have for a path of -input or -output, and the
// URI that scripts see. It fails one that is malformed.
func (b *builder) resolve(given string) (name, uri string, err error) {
	check := stores.CheckName // An input's spelling is checked as it is listed.
	if given == b.expand(b.args.value("output")) {
		check = stores.CheckDestination
	}
	if err := check(given); err != nil {
		b.fail(pathError{err})
	}
	if stores.TraitsOf(given).OnThisMachine {
		name, err = localPath(given)
		return name, fileURI(name), err
	}
	b.warnOfS3Properties(given)
	return given, given, nil
}

func (b *builder) warnOfS3Properties(path string) {
	for _, name := range []string{"fs.s3a.endpoint", "fs.s3a.access.key"} {
		if b.settings[name] != "" && strings.HasPrefix(stores.Clean(path), "s3://") {
			b.warnf("the fs.s3a.* properties are ignored; the server and keys come from AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and the other AWS variables")
		}
	}
}

func (b *builder) outputPath() string {
	resolve := b.resolve
	b.Output = b.expand(b.args.value("output"))
	if !b.names.IsLocal(b.Output) {
		resolve = b.siteOutput
	}
	name, uri, err := resolve(b.Output)
	if err != nil {
		b.fail(pathError{fmt.Errorf("output %s: %w", b.args.value("output"), err)})
	}
	b.set(outputDir.name, uri)
	b.outputURI = uri
	return name
}

func fileURI(path string) string { return "file:" + absolute(path) }

// absolute starts from the real current folder, since ".." from a $PWD with links in it leads elsewhere.
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	here, _ := syscall.Getwd() // Without a current folder the job fails anyway.
	return filepath.Join(here, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
