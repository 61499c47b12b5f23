package hadoop

import (
	"cmp"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/output"
)

var outputFormats = map[string]string{
	mapredPackage + "TextOutputFormat":         output.Text,
	mapredPackage + "SequenceFileOutputFormat": output.SeqFile,
	libPackage + "NullOutputFormat":            output.Null,
}

// outputSpec takes the pairs that the job declares, and each kind that it will write.
func (b *builder) outputSpec(declared types, written []types) output.Spec {
	class := cmp.Or(b.args.value("outputformat"), mapredPackage+"TextOutputFormat")
	spec := output.Spec{
		Format: choose(b, "-outputformat", class, outputFormats), Separator: b.text(outputSeparator), Lazy: b.args.has("lazyOutput"),
	}
	compressed := spec.Format != output.Null && b.enabled(compress)
	if spec.Format == output.SeqFile {
		for _, got := range written {
			b.checkOutputTypes(got, declared)
		}
		spec.KeyClass, spec.ValueClass, spec.StrictClasses = declared.key.JavaName(), declared.value.JavaName(), true
		switch kind := b.text(compressType); {
		case !compressed, kind == "RECORD":
		case kind == "NONE":
			compressed = false
		case kind == "BLOCK":
			spec.BlockCompress, spec.BlockSize = true, max(b.integer(compressBlock, 0), 1)
		default:
			b.failf("%s=%s: give NONE, RECORD or BLOCK", compressType, kind)
		}
	}
	if compressed {
		spec.Codec = b.codecName()
	}
	return spec
}

func (b *builder) codecName() string {
	table := map[string]string{}
	for _, name := range codec.WritableNames() {
		if c, _ := codec.Named(name); c.HadoopClass() != "" {
			table[c.HadoopClass()] = name
		}
	}
	if c, ok := codec.ForHadoopClass(b.text(compressCodec)); ok {
		return c.Name
	}
	return choose(b, compressCodec.name, b.text(compressCodec), table)
}
