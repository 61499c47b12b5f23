package workdir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	mathrand "math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/text"
)

// Where there is no flock, empty files keep jobs apart. Each job makes one that names it, and
// then looks for others: of two that start together, at least one sees the other. A job with
// flock makes one too, since another machine may mount the same folder without.
const holderPrefix = "holder,"

// A holder is a process that has, or wants, a work folder.
type holder struct {
	host string
	// space tells apart containers that share a host name, but not their process numbers.
	space    string
	pid      int
	hasFlock bool
}

func thisProcess(hasFlock bool) holder {
	host, _ := os.Hostname()
	space, _ := os.Readlink("/proc/self/ns/pid") // Only Linux has several.
	return holder{fmt.Sprintf("%.100s", url.QueryEscape(host)), fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(space))), os.Getpid(), hasFlock}
}

// newFileName never repeats, so removing a dead holder's file cannot hit a live one's.
func (h holder) newFileName() string {
	return fmt.Sprintf("%s%s,%s,%d,%t,%s", holderPrefix, h.host, h.space, h.pid, h.hasFlock, strings.ToLower(rand.Text()[:8]))
}

func parseHolder(name string) (holder, bool) {
	fields := strings.Split(name, ",")
	if !strings.HasPrefix(name, holderPrefix) || len(fields) != 6 {
		return holder{}, false
	}
	pid, err := strconv.Atoi(fields[3])
	return holder{fields[1], fields[2], pid, fields[4] == "true"}, err == nil && pid > 0
}

// knowsDead never guesses: a job on another machine may only be suspended.
func (h holder) knowsDead(other holder) bool {
	if h.hasFlock && other.hasFlock {
		return true // It would still have the lock.
	}
	return h.host == other.host && h.space == other.space && errors.Is(unix.Kill(other.pid, 0), unix.ESRCH)
}

// enrol makes this process the folder's only holder. Two that see each other both step
// back, and try again at different times.
func (f *Folder) enrol(hasFlock bool) error {
	self := thisProcess(hasFlock)
	for triesLeft := 4; ; triesLeft-- {
		f.holderFile = f.file(self.newFileName())
		// With flock a job can do without, as it must to clear a full disk.
		if err := os.WriteFile(f.holderFile, nil, 0o666); err != nil && !hasFlock {
			return err
		}
		err := f.checkAlone(self)
		if !errors.Is(err, ErrBusy) || triesLeft == 0 {
			return err
		}
		f.withdraw()
		time.Sleep(mathrand.N(40 * time.Millisecond))
	}
}

// checkAlone removes the files of dead holders, and reports any other.
func (f *Folder) checkAlone(self holder) error {
	entries, err := os.ReadDir(f.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		other, ok := parseHolder(entry.Name())
		if !ok || f.file(entry.Name()) == f.holderFile {
			continue
		}
		if !self.knowsDead(other) {
			return fmt.Errorf("%w: process %d on %s; if that has ended, remove %s",
				ErrBusy, other.pid, text.Printable(other.host), text.Printable(filepath.Join(f.Name, entry.Name())))
		}
		if err := os.Remove(f.file(entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f *Folder) withdraw() {
	if f.holderFile != "" {
		_ = os.Remove(f.holderFile) // One that is left names a dead process.
		f.holderFile = ""
	}
}
