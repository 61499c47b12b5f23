package kubernetes

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// The start script runs here, in a folder that is laid out like a pod's, with only some programs on PATH.
func TestStartScript(t *testing.T) {
	const program = "#!/bin/sh\nprintf '%s|' \"$@\" \"$A\" \"$HOME\" \"$MRSTREAM_NODE$digest\"\n"
	const ran = `^task\|v1\|n1\|s3://b/a \$b/7\.batch\|it's \$\(id\)\n.\|/tmp\|\|$`
	for name, c := range map[string]struct {
		tools   string
		answers []string
		status  int
		says    string
	}{
		"python alone":          {"python3", []string{program}, 0, ran},
		"cut short":             {"python3", []string{program[:12], program}, 0, ran},
		"its own":               {"python3 mrstream", nil, 0, ran},
		"another file":          {"python3", []string{"1", "2", "3", "4"}, exitNoDownload, "^what arrived has another SHA-256\n$"},
		"denied":                {"python3", []string{"", "", "", ""}, exitNoDownload, "^[^\n]*403[^\n]*\n$"},
		"nothing to do it with": {"", nil, exitBadImage, "has no python3, curl or wget"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				answer := c.answers[requests.Add(1)-1]
				if answer == "" {
					w.WriteHeader(http.StatusForbidden)
				}
				fmt.Fprint(w, answer)
			}))
			defer server.Close()
			root := t.TempDir()
			for _, folder := range []string{"job", "program", "bin"} {
				must(t, os.Mkdir(filepath.Join(root, folder), 0o777))
			}
			files := newSecret([]string{"A=it's $(id)\n\xff"}, nil, nil)
			files["address"] = []byte(server.URL + "/program?signature=hush\n")
			files["authorities"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
			for name, content := range files {
				must(t, os.WriteFile(filepath.Join(root, "job", name), content, 0o666))
			}
			// Python's own path, since a version manager's wrapper needs other programs.
			python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
			must(t, err)
			chmod, _ := exec.LookPath("chmod")
			paths := map[string]string{"python3": string(python), "mrstream": writeFile(t, program), "chmod": chmod, "sleep": writeFile(t, "#!/bin/sh")}
			for tool := range strings.FieldsSeq(c.tools + " chmod sleep") {
				must(t, os.Symlink(paths[tool], filepath.Join(root, "bin", tool)))
			}
			start := exec.Command("/bin/sh", root+"/job/start", "v1", fmt.Sprintf("%x", sha256.Sum256([]byte(program))), "s3://b/a $b")
			start.Env = []string{"PATH=" + root + "/bin", "HOME=/", "MRSTREAM_NODE=n1", "JOB_COMPLETION_INDEX=7"}
			said, _ := start.CombinedOutput()
			if start.ProcessState.ExitCode() != c.status || !regexp.MustCompile(c.says).Match(said) || int(requests.Load()) != len(c.answers) {
				t.Errorf("%v after %d requests: %q", start.ProcessState, requests.Load(), said)
			}
		})
	}
}
