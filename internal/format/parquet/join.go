package parquet

import "io"

// Join writes one file with the row groups of several that writers have made of the same columns.
// It goes through the files twice, for their pages and for their footers, and so holds neither.
func Join(out io.Writer, columns Members, eachFile func(visit func(*File) error) error) (err error) {
	defer catch(&err)
	w := newWriter(out, columns, WriterOptions{})
	w.write([]byte(magic))
	check(eachFile(func(f *File) error {
		copyRange(f.source, int64(len(magic)), f.dataEnd, w.write)
		f.eachWrittenGroup(func(_ []writtenChunk, rows int64) { w.groups, w.allRows = w.groups+1, w.allRows+rows })
		return nil
	}))
	w.writeFooter(func() {
		var shift int64
		check(eachFile(func(f *File) error {
			f.eachWrittenGroup(func(chunks []writtenChunk, rows int64) {
				for i := range chunks {
					chunks[i].start += shift
				}
				w.footer.bytes = w.footer.bytes[:0]
				w.footer.rowGroup(w.columns, chunks, rows)
				w.write(w.footer.bytes)
			})
			shift += f.dataEnd - int64(len(magic))
			return nil
		}))
	})
	return nil
}

func (f *File) eachWrittenGroup(visit func(chunks []writtenChunk, rows int64)) {
	t := f.footer
	f.seekField(4, "row groups")
	t.items(func() {
		var chunks []writtenChunk
		t.fields(func(id int) {
			switch id {
			case 1:
				t.items(func() { chunks = append(chunks, readWrittenChunk(t)) })
			case 3:
				visit(chunks, t.size())
			}
		})
	})
}

func readWrittenChunk(t *thrift) (c writtenChunk) {
	t.fields(func(id int) {
		if id == 3 {
			c.readDetails(t, func() { c.bounds = readBounds(t) })
		}
	})
	return c
}

func readBounds(t *thrift) (b bounds) {
	t.fields(func(id int) {
		switch id {
		case 3:
			b.nulls = t.size()
		case 5:
			b.most = []byte(t.string())
		case 6:
			b.least = []byte(t.string())
		case 7:
			b.mostCut = !t.bool()
		case 8:
			b.leastCut = !t.bool()
		}
	})
	return b
}
