package batch

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/system/release"
)

// A Program is the mrstream that nodes run, as "PATH task BUILD NODE BATCH".
type Program struct {
	Path string
	// Build is its version and a digest of its file.
	Build string
}

// FindProgram returns this program if it is mrstream, and otherwise the mrstream on PATH,
// which must be of the version that this one was built with.
func FindProgram() (Program, error) {
	path, err := os.Executable()
	image := runningImage()
	if info, ok := debug.ReadBuildInfo(); !ok || !isMrstream(info) {
		path, err = exec.LookPath("mrstream")
		if err == nil {
			path, err = filepath.Abs(path)
		}
		image = path
	}
	var build string
	if err == nil {
		build, err = buildOf(image)
	}
	if err != nil {
		return Program{}, fmt.Errorf("cannot find the program for the nodes to run: %w", err)
	}
	return Program{path, build}, nil
}

// ProgramAt returns the mrstream in a file, which may be for another kind of machine, and must
// be of this one's version.
func ProgramAt(path string) (Program, error) {
	build, err := buildOf(path)
	if err != nil {
		return Program{}, err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil || !isMrstream(info) {
		return Program{}, fmt.Errorf("%s is not the mrstream program; if it is an archive, unpack it", path)
	}
	if info.Main.Version != release.Version() {
		return Program{}, fmt.Errorf("%s is version %s of mrstream, and this is %s; use the same one", path, info.Main.Version, release.Version())
	}
	return Program{path, build}, nil
}

func isMrstream(info *debug.BuildInfo) bool {
	return strings.HasPrefix(info.Path, release.Module+"/cmd/mrstream")
}

// runningImage names this process's file, on Linux even if it has been replaced.
func runningImage() string {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self
	}
	path, _ := os.Executable() // An empty path fails to open.
	return path
}

func buildOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%s/%016x", release.Version(), digest.Sum64()), err
}
