package output

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/text"
)

var suffixForm = regexp.MustCompile(`^[._-][\pL\pM\pN._+=@-]{0,49}[\pL\pM\pN]$`)

// checkSuffix refuses a suffix that could leave the folder, or by which the next job would misread a part.
func (s Spec) checkSuffix() error {
	suffix, last := s.NameSuffix, path.Ext(s.NameSuffix)
	switch {
	case suffix == "":
	case !suffixForm.MatchString(suffix):
		return fmt.Errorf("--suffix %s must start with a dot, _ or -, as in .jsonl, end in a letter or digit, and have at most 50 letters, digits and ._-+=@ after the first", text.ShellWord(suffix))
	case codec.IsSuffix(last):
		advice := "leave it out"
		if rest := strings.TrimSuffix(suffix, last); rest != "" {
			advice = "give --suffix " + rest
		}
		return fmt.Errorf("--suffix %s ends as a compressed file's name does; %s, and have --compress add the codec's own", suffix, advice)
	case strings.EqualFold(last, ".parquet") && s.Format != Parquet:
		return fmt.Errorf("--suffix %s changes only the name, and the next job would take the parts for damaged Parquet; give --output-format parquet", suffix)
	}
	return nil
}
