// Package parquet prints the rows of Apache Parquet files as text, and writes such text as Parquet.
//
// Open reads a file's Schema, which is kept as it was written. A Printer assembles rows from the
// columns that it is asked for, a page of each at a time, and streams a page that is too large to
// hold. No length that a file states is allocated before it has been checked against the
// file's size and the memory allowed.
//
// A Writer parses the same text by the types of its Members, and holds one row group of compressed pages.
package parquet

import (
	"bytes"
	"errors"
	"fmt"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

// Recognize reports whether a file that starts with head is Parquet. The magic alone could be
// text, but what follows is a Thrift structure or, with encryption, a small length.
func Recognize(head []byte) bool {
	if len(head) < 8 || !bytes.HasPrefix(head, []byte(magic)) && !bytes.HasPrefix(head, []byte(encryptedMagic)) {
		return false
	}
	return head[4] == 0x10|thriftI32 || head[4] == 0x10|thriftStruct || head[7] == 0
}

// ErrDamaged is wrapped by the error for a file that is cut short or contradicts itself.
var ErrDamaged = errors.New("the Parquet file is damaged")

var errEncrypted = errors.New("the Parquet file is encrypted, and mrstream has no keys; write a copy without encryption")

// Decoding has too many steps for each value to return an error from each. So fail panics, and
// every exported function turns that back into an error with catch.
type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

func check(err error) {
	if err != nil {
		fail(err)
	}
}

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	default:
		panic(caught)
	}
}

// A place is the part of a file that is being read.
type place struct {
	// leaf is nil in the footer.
	leaf   *Node
	offset int64
}

func (p *place) String() string {
	if p.leaf == nil {
		return fmt.Sprintf("the footer at byte %d", p.offset)
	}
	return fmt.Sprintf("the page of column %q at byte %d", p.leaf.path(), p.offset)
}

func (p *place) damaged(format string, args ...any) {
	fail(fmt.Errorf("%w in %s: %s", ErrDamaged, p, fmt.Sprintf(format, args...)))
}

func (p *place) unsupported(format string, args ...any) {
	fail(fmt.Errorf("%s has %s, which mrstream cannot read", p, fmt.Sprintf(format, args...)))
}
