package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// ErrTooLarge reports a block that decodes to more than the caller's limit.
var ErrTooLarge = errors.New("the decoded data is larger than the limit")

// errTrailing reports bytes after a complete member that do not start another.
var errTrailing = errors.New("trailing bytes")

var errDictionary = errors.New("it needs the dictionary that it was written with; decompress it with that first")

var errFilter = errors.New("a filter other than LZMA2, such as --x86 or --delta, is not supported")

// A DamageError reports data that is cut short or corrupt.
type DamageError struct{ error }

// A MemoryError reports data that cannot be decoded in the memory allowed.
type MemoryError struct {
	Need int64 // an allowance that gets past this point
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("decoding needs %d MiB of memory", (e.Need+mib-1)/mib)
}

// describe words a decoder's error, and tells damage from sound data that cannot be decoded here.
func describe(name string, offset int64, err error) error {
	worded := word(name, offset, err)
	if _, short := errors.AsType[*MemoryError](err); short || errors.Is(err, errDictionary) || errors.Is(err, errFilter) {
		return worded
	}
	return &DamageError{worded}
}

// word quotes libraries' errors and never wraps them, as some of them are io.EOF.
func word(name string, offset int64, err error) error {
	switch memory, short := errors.AsType[*MemoryError](err); {
	case short:
		return fmt.Errorf("%s data at byte %d: %w", name, offset, memory)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s data is cut short at byte %d", name, offset)
	case errors.Is(err, errTrailing):
		return fmt.Errorf("%s data ends at byte %d, and what follows is not %[1]s", name, offset)
	}
	reason := err.Error()
	for _, library := range []string{"gzip: ", "zlib: ", "flate: ", "lzma: ", "lz4: ", "s2: "} {
		reason = strings.TrimPrefix(reason, library)
	}
	return fmt.Errorf("%s data cannot be decoded near byte %d: %s", name, offset, reason)
}

// describeIO words a failure of the underlying reader.
func describeIO(name string, offset int64, err error) error {
	if errors.Is(err, io.EOF) {
		// A dropped connection can wrap io.EOF, and must not pass for the end of the data.
		err = notEOF{err}
	}
	return fmt.Errorf("reading %s data at byte %d: %w", name, offset, err)
}

type notEOF struct{ cause error }

func (e notEOF) Error() string { return e.cause.Error() }

func (e notEOF) Is(target error) bool { return !isEnd(target) && errors.Is(e.cause, target) }

// isEnd reports a reader's clean end, which by io.Reader's contract is never wrapped.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a wrapped io.EOF is a failure

// cutIfEnd is for reads in places where the data may not end.
func cutIfEnd(err error) error {
	if isEnd(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}
