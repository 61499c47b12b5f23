package format

import (
	"cmp"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/memory"
)

// ShowsDamage reports whether Verify has anything to go by.
func (f File) ShowsDamage() bool {
	return f.Format == Parquet || f.Codec != "" && f.Codec != codec.UTF16
}

// Verify reads a file to its end. It returns what is wrong with a damaged one, and an error
// for all that is no fault of the file's bytes, such as a lost connection.
func (r Reader) Verify(file File) (damage, err error) {
	r.Progress = nil
	if file.Format == Parquet {
		err = r.verifyParquet(file)
	} else {
		err = r.decodeAll(file)
	}
	if _, damaged := errors.AsType[*codec.DamageError](err); !damaged && !errors.Is(err, parquet.ErrDamaged) {
		return nil, inputError(file, err)
	}
	// A file that is still being written looks cut short.
	changed := cmp.Or(r.Context.Err(), r.CheckUnchanged(file))
	if changed != nil {
		return nil, changed
	}
	return err, nil
}

func (r Reader) decodeAll(file File) error {
	stored, closeStored, err := r.openStored(file)
	if err != nil {
		return err
	}
	in := &span{Reader: r.metered(stored), close: closeStored, memory: file.Memory}
	_, err = in.decode(file.codec(), r.Memory, false)
	defer in.close()
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	for err == nil {
		_, err = in.Read(block)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
