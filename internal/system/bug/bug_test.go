package bug

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestCatch(t *testing.T) {
	if err := Catch(func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("an ordinary error became %v", err)
	}
	var none []int
	first := Catch(func() error { return errors.New(strings.Repeat("x", none[0])) })
	for _, want := range []string{"index out of range", "a bug in mrstream", "(at bug/bug_test.go:15 < "} {
		if first == nil || !strings.Contains(first.Error(), want) {
			t.Errorf("%v lacks %q", first, want)
		}
	}
	if again := Catch(func() error { panic(first) }); !errors.Is(again, first) {
		t.Errorf("raised again, it became %v", again)
	}
}
