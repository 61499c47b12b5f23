package pipes

import (
	"bytes"
	"io"
	"runtime"
	"testing"
)

func TestPeakMemoryIsTheCommandsOwn(t *testing.T) {
	const held = 30 << 20
	ours := bytes.Repeat([]byte("x"), 4*held)
	for line, large := range map[string]bool{"cat": false, "true; sort": true} {
		result, err := Run(t.Context(), mustParse(t, line), Options{Feed: func(stdin io.Writer) error {
			_, err := stdin.Write(ours[:held])
			return err
		}})
		if peak := result.PeakMemory; err != nil || peak == 0 || (peak > held/2) != large {
			t.Errorf("%s: a peak of %d bytes, error %v", line, peak, err)
		}
	}
	runtime.KeepAlive(ours)
}
