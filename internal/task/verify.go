package task

import "github.com/mrstream/mrstream/internal/format/codec"

// verify reads the task's file through, and reports its damage as a result.
func (a *attempt) verify() error {
	damage, err := a.reader().Verify(a.Splits[0].File)
	if damage != nil {
		a.result.Damage = damage.Error()
	}
	if is[*codec.MemoryError](err) {
		return nil // The task that maps it fails, and says how much it needs.
	}
	return err
}
