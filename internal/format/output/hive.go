package output

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// nullRoute stands for a null while records are sorted by their Hive partitions. It is no UTF-8.
var nullRoute = []byte("\xffnull")

func isNull(v *fields.Value) bool {
	return v.Kind == fields.Missing || v.Kind == fields.Null || v.Kind == fields.Text && len(bytes.TrimSuffix(v.Raw, []byte{'\r'})) == 0
}

// hiveFolder returns COLUMN=VALUE, from which DuckDB, pyarrow and Spark read the value back.
func hiveFolder(column string, value []byte) string {
	name := append(appendHiveText(nil, []byte(column), false), '=')
	if bytes.Equal(value, nullRoute) {
		return string(name) + parquet.HiveNull
	}
	// DuckDB takes the word for a null too.
	return string(appendHiveText(name, value, bytes.EqualFold(value, []byte("null")) || string(value) == parquet.HiveNull))
}

func appendHiveText(name, text []byte, escapeFirst bool) []byte {
	for at := 0; at < len(text) && len(name) <= maxName; {
		r, size := utf8.DecodeRune(text[at:])
		if isPlain(r, len(name) == 0, at+size == len(text)) && r != '=' && r != '+' && (at > 0 || !escapeFirst) {
			name = append(name, text[at:at+size]...)
		} else {
			for _, c := range text[at : at+size] {
				name = fmt.Appendf(name, "%%%02X", c)
			}
		}
		at += size
	}
	return name
}
