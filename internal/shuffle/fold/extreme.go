package fold

import "bytes"

// extreme keeps a group's least or greatest value, the first on a tie.
type extreme struct {
	folder   *Folder
	greatest bool
	// rank appends bytes that compare as the value does, and show appends the value as a result.
	rank func(dst, value []byte) ([]byte, error)
	show func(dst, value []byte) []byte

	started        bool
	best, newcomer []byte // ranks
	// kept is the result so far. A partial one is the whole record, since any of
	// its fields may decide which of two that tie comes first.
	kept []byte
}

func (e *extreme) add(record, value []byte, _ int) (err error) {
	if e.newcomer, err = e.rank(e.newcomer[:0], value); err != nil {
		return err
	}
	if c := bytes.Compare(e.newcomer, e.best); e.started && (c == 0 || c > 0 != e.greatest) {
		return nil
	}
	e.started, e.best, e.newcomer = true, e.newcomer, e.best
	if e.folder.partial {
		e.kept = append(e.kept[:0], record...)
	} else {
		e.kept = e.show(e.kept[:0], value)
	}
	return nil
}

func (e *extreme) end() {
	if e.started = false; e.folder.partial {
		e.folder.pass(e.kept)
	} else {
		e.folder.emit(e.kept)
	}
}
