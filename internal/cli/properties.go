package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop"
)

// propertyFlags returns the flags of run that no option or property of Hadoop's stands in the place of.
func propertyFlags() []flag {
	return slices.Concat(
		flagsNamed("split-size", "max-record", "skip-long-records", "no-sign-request", "request-payer", "overwrite", "no-sync", "report", "quiet"),
		resourceFlags.flags, faultFlags.flags, clusterFlags.flags)
}

func asProperty(f flag) string {
	if f.value == "" {
		return "mrstream." + f.name + "=true"
	}
	return "mrstream." + f.name + "=" + f.value
}

// applyProperties lets -D mrstream.NAME win over Hadoop's own settings.
func applyProperties(in *invocation, given []hadoop.Flag) error {
	flags := propertyFlags()
	for _, property := range given {
		i := slices.IndexFunc(flags, func(f flag) bool { return f.name == property.Name })
		if meant := closest(property.Name, namesOf(flags)); i < 0 && meant != "" {
			return usagef("unknown property mrstream.%s; did you mean mrstream.%s?", property.Name, meant)
		}
		if i < 0 {
			return usagef("unknown property mrstream.%s; mrstream streaming -help lists the flags that it takes", property.Name)
		}
		if isSwitch := flags[i].value == ""; isSwitch && strings.EqualFold(property.Value, "false") {
			continue
		} else if isSwitch && !strings.EqualFold(property.Value, "true") {
			return usagef("mrstream.%s is true or false, not %s", property.Name, property.Value)
		}
		if err := flags[i].set(in, property.Value); err != nil {
			return usagef("mrstream.%s: %w", property.Name, err)
		}
	}
	return nil
}

var flagMention = regexp.MustCompile(`--[a-z-]+`)

// flagHint respells the flags of run that a failure's messages advise.
func flagHint(err error, resumable bool) string {
	mentioned := flagMention.FindAllString(err.Error(), -1)
	var spellings []string
	for _, f := range propertyFlags() {
		if slices.Contains(mentioned, "--"+f.name) || resumable && f.name == "resume" {
			spellings = append(spellings, "--"+f.name+" is -D "+asProperty(f))
		}
	}
	if len(spellings) == 0 {
		return ""
	}
	return "here " + strings.Join(spellings, ", and ") + ", before the other options"
}
