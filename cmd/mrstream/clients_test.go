package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestHadoopClients runs testdata/clients/*.txtar with a Hadoop home on PATH. Under
// scripts/hdfs-cluster its commands use the real HDFS.
func TestHadoopClients(t *testing.T) {
	environment := os.Getenv("MRSTREAM_CLIENTS")
	if environment == "" {
		t.Skip("needs MRSTREAM_CLIENTS, a Python environment with mrjob and luigi")
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/clients",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("HADOOP_HOME", env.WorkDir+"/home")
			env.Setenv("PATH", env.WorkDir+"/home/bin:"+environment+"/bin:"+env.Getenv("PATH"))
			env.Setenv("SERVER", "localhost:9000")
			if os.Getenv("MRSTREAM_HDFS_CLUSTER") != "" {
				env.Setenv("HADOOP_CONF_DIR", os.Getenv("HADOOP_CONF_DIR"))
				env.Setenv("SERVER", "nn1:8020")
			}
			return nil
		},
	})
}
