package plan

import (
	"errors"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/system/bug"
)

func TestPanicSideBySideReachesTheCaller(t *testing.T) {
	err := bug.Catch(func() error {
		_ = sideBySide(t.Context(), 40, func(i int) error {
			if i == 20 {
				panic("in a probe")
			}
			return nil
		})
		return nil
	})
	if caught, ok := errors.AsType[*bug.Error](err); !ok || !strings.HasPrefix(caught.Calls[0], "plan/request_test.go") {
		t.Errorf("got %v; want the panic, with its own stack", err)
	}
}
