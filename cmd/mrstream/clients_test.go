package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestHadoopClientsOnTheFolder(t *testing.T) { runClients(t, "localhost:9000", "") }

func TestHadoopClientsOnRealHDFS(t *testing.T) {
	if os.Getenv("MRSTREAM_HDFS_CLUSTER") == "" {
		t.Skip("needs scripts/hdfs-cluster")
	}
	runClients(t, "nn1:8020", os.Getenv("HADOOP_CONF_DIR"))
}

// runClients runs testdata/clients/*.txtar with a Hadoop home on PATH. $SERVER is what HDFS is called.
func runClients(t *testing.T, server, configuration string) {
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
			env.Setenv("HADOOP_CONF_DIR", configuration)
			env.Setenv("SERVER", server)
			return nil
		},
	})
}
