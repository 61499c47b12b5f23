package workdir

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/text"
)

// workNames lists what a job, in any of its packages, makes at the top of its work folder
// once the manifest is there. A folder that holds anything else is never cleared.
var workNames = []string{
	manifestName, journalName, failureName, failureName + ".new", scratchName,
	"parts", "logs", "tasks", "cluster", "staged", "replaced",
}

// isIncidental reports whether a name may be in a work folder that holds no work.
func isIncidental(name string) bool {
	return name == lockName || name == manifestName+".new" || name == ".DS_Store" ||
		slices.ContainsFunc([]string{holderPrefix, scratchPrefix, ".nfs", ".fuse_hidden", "._"}, func(prefix string) bool {
			return strings.HasPrefix(name, prefix)
		})
}

// checkOurs refuses a folder with files that no job wrote. It changes nothing there.
func (f *Folder) checkOurs() error {
	entries, _ := os.ReadDir(f.Path) // Taking the lock reports what matters.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	manifest, _ := os.ReadFile(f.file(manifestName))
	name := firstForeign(names, manifest)
	if name == "" && !isLaterVersion(manifest) {
		name = f.foreignAmongTaskFiles()
	}
	if name != "" {
		return fmt.Errorf("%s is needed as the work folder, but holds other files, such as %s; move them, or choose another output", f.Name, text.Printable(name))
	}
	return nil
}

func isLaterVersion(content []byte) bool {
	var m manifest
	return json.Unmarshal(content, &m) == nil && m.Version > Version
}

// taskFiles matches what a job puts in the folders that its tasks write in.
var taskFiles = []struct {
	folder string
	names  *regexp.Regexp
}{
	{"logs", regexp.MustCompile(`^step\d+-.*\.log$`)},
	{"parts", regexp.MustCompile(`^(step\d+-|_skipped(\.new)?$)`)},
	{scratchName, regexp.MustCompile(`^(step\d+-|held-\d|fetched$)`)},
}

// foreignAmongTaskFiles returns a path in those folders that is not a job's, or "". They can be
// large, so it reads only names, a batch at a time.
func (f *Folder) foreignAmongTaskFiles() string {
	for _, ours := range taskFiles {
		folder, err := os.OpenFile(f.file(ours.folder), os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			continue
		}
		defer folder.Close()
		for err == nil {
			var names []string
			names, err = folder.Readdirnames(1024)
			for _, name := range names {
				if !ours.names.MatchString(name) && !isIncidental(name) {
					return filepath.Join(ours.folder, name)
				}
			}
		}
	}
	return ""
}

// firstForeign returns a name in a work folder that is not a job's, or "".
func firstForeign(names []string, manifest []byte) string {
	var fields map[string]any // A struct would also take "version", which many manifests have.
	damaged := json.Unmarshal(manifest, &fields) != nil
	made, versioned := fields["Version"].(float64)
	locked := slices.Contains(names, lockName)
	if locked && made > Version {
		return "" // A later version has names of its own.
	}
	if !damaged && !versioned {
		return manifestName
	}
	// Names such as lock, logs and manifest.json are common, so one alone proves nothing.
	signs := 0
	for _, sign := range []bool{locked, versioned, slices.Contains(names, journalName), slices.Contains(names, manifestName) && slices.Contains(names, "parts")} {
		if sign {
			signs++
		}
	}
	for _, name := range names {
		if !isIncidental(name) && (signs < 2 || !slices.Contains(workNames, name)) {
			return name
		}
	}
	return ""
}
