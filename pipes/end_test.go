package pipes

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// eachEnd tests this system's kind of end, and the portable one.
func eachEnd(t *testing.T, weRead bool, test func(t *testing.T, ours end, theirs *os.File)) {
	for name, open := range map[string]func(int, bool) (end, *os.File, error){"native": newEnd, "portable": newPlainEnd} {
		t.Run(name, func(t *testing.T) {
			ours, theirs, err := open(64<<10, weRead)
			if err != nil {
				t.Fatal(err)
			}
			defer ours.Close()
			defer theirs.Close()
			test(t, ours, theirs)
		})
	}
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

// trickleCopy copies in small pieces, with a pause now and then.
func trickleCopy(to io.Writer, from io.Reader) {
	for i := 0; ; i++ {
		if _, err := io.CopyN(to, from, int64(1+i*37%5000)); err != nil {
			return
		}
		if i%50 == 0 {
			time.Sleep(time.Millisecond)
		}
	}
}

func TestEndReadsEverything(t *testing.T) {
	eachEnd(t, true, func(t *testing.T, ours end, theirs *os.File) {
		sent := randomBytes(2 << 20)
		go func() {
			trickleCopy(theirs, bytes.NewReader(sent))
			theirs.Close()
		}()
		if got, err := io.ReadAll(ours); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("read %d of %d bytes, error %v", len(got), len(sent), err)
		}
	})
}

func TestEndWritesAndLendsEverything(t *testing.T) {
	const written, inFile = 1<<20 + 7, 2<<20 + 11 // The file ends early, as one that was just cut would.
	sent, path := randomBytes(3<<20), filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, sent[:inFile], 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	eachEnd(t, false, func(t *testing.T, ours end, theirs *os.File) {
		done := make(chan error, 1)
		go func() {
			input := inputPipe{end: ours, activity: &activity{}}
			_, writeErr := input.Write(sent[:written])
			_, lendErr := input.Lend(sent[written:], file, written)
			done <- errors.Join(writeErr, lendErr, ours.Close())
		}()
		var got bytes.Buffer
		trickleCopy(&got, theirs)
		if err := <-done; err != nil || !bytes.Equal(got.Bytes(), sent) {
			t.Errorf("wrote %d of %d bytes, error %v", got.Len(), len(sent), err)
		}
	})
}

func TestDeadlineEndsAWait(t *testing.T) {
	for _, weRead := range []bool{true, false} {
		eachEnd(t, weRead, func(t *testing.T, ours end, _ *os.File) {
			time.AfterFunc(10*time.Millisecond, func() { _ = ours.SetDeadline(time.Now().Add(10 * time.Millisecond)) })
			move := ours.writeSome
			if weRead {
				move = ours.Read
			}
			var err error
			for err == nil {
				_, err = move(make([]byte, 10_000))
			}
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("error %v", err)
			}
		})
	}
}

func TestSlowReaderDoesNotTimeOut(t *testing.T) {
	t.Parallel()
	command := mustParse(t, "for i in $(seq 25); do head -c 8192 >/dev/null; sleep 0.1; done")
	if _, err := Run(t.Context(), command, Options{Feed: feedLines, Timeout: 1500 * time.Millisecond}); err != nil {
		t.Error(err)
	}
}
