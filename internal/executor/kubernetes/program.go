package kubernetes

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// architectures has Kubernetes's names for those that mrstream is built for.
var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// A program is the mrstream that pods run.
type program struct {
	batch.Program
	architecture string
	// url is where it has been uploaded, and digest its SHA-256.
	url, digest string
}

// findProgram returns the one in the named file, or else the one that runs on this system.
func findProgram(named, system string) (p program, err error) {
	const advice = "name the mrstream from this version's Linux archive with --linux-binary"
	switch {
	case named != "":
		if p.Program, err = batch.ProgramAt(named); err != nil {
			return p, fmt.Errorf("cannot use --linux-binary: %w", err)
		}
	case system != "linux":
		return p, fmt.Errorf("pods run Linux, and this mrstream is for %s; %s", system, advice)
	default:
		if p.Program, err = batch.FindProgram(); err != nil {
			return p, err
		}
	}
	file, err := elf.Open(p.Path)
	if err == nil {
		defer file.Close()
		p.architecture = architectures[file.Machine]
	}
	if p.architecture == "" {
		return p, fmt.Errorf("%s is not a program for Linux on amd64 or arm64; %s", p.Path, advice)
	}
	return p, nil
}

// mismatch completes a sentence about nodes of another architecture.
func (p program) mismatch() string {
	return fmt.Sprintf("%s is for %s; name the mrstream for those nodes with --linux-binary", p.Path, p.architecture)
}

// upload puts the program in a folder, once.
func (p *program) upload(files stores.Set, folder string) error {
	if p.url != "" {
		return nil
	}
	from, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer from.Close()
	url, digest := stores.Join(folder, "program"), sha256.New()
	err = files.Fill(url, func(to io.Writer) error {
		_, err := io.Copy(io.MultiWriter(to, digest), from)
		return err
	})
	if err == nil {
		p.url, p.digest = url, fmt.Sprintf("%x", digest.Sum(nil))
	}
	return err
}
