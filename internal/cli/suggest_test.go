package cli

import (
	"strings"
	"testing"
)

func TestSuggestions(t *testing.T) {
	var flags []string
	for _, f := range runCommand.flags() {
		flags = append(flags, f.name)
	}
	for _, c := range []struct {
		names      []string
		slips, far string
	}{
		{
			names: flags,
			slips: `maper=mapper mappers=mapper map=mapper reduce=reducer redcuers=reducers seperater=separator ouptut=output
				out=output output-dir=output kye=key keys=key dort=sort job=jobs memroy=memory quite=quiet Resume=resume
				tmp=tmp-dir tmpdir=tmp-dir temp-dir=tmp-dir split_size=split-size splitsize=split-size spilt-size=split-size
				compression=compress over-write=overwrite timout=timeout pack-file=pack-files max-records=max-record files=files-from`,
			far: `limit page-width block-size chunk-size size delimiter format lines dir length sync port end in ip x
				min-record slurm-name output-bytes csv-header restore result import verbose threads force`,
		},
		{
			names: commandNames(),
			slips: "rnu=run rn=run ran=run chek=check stream=streaming split=splits repaly=replay hlep=help",
			far:   "map fun tree let reduce report ls walk",
		},
	} {
		for slip := range strings.FieldsSeq(c.slips) {
			typed, want, _ := strings.Cut(slip, "=")
			if got := closest(typed, c.names); got != want {
				t.Errorf("%s suggests %q, want %s", typed, got, want)
			}
		}
		for typed := range strings.FieldsSeq(c.far) {
			if got := closest(typed, c.names); got != "" {
				t.Errorf("%s suggests %s, want nothing", typed, got)
			}
		}
	}
}
