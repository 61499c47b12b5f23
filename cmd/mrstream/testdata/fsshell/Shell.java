import java.io.*;
import java.nio.file.*;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.ToolRunner;

/** Runs Hadoop's own shell on each line of stdin, in one JVM. Line N leaves N.out, N.err and N.status in the folder args[0]. */
public class Shell {
    public static void main(String[] args) throws Exception {
        int number = 0;
        for (String line : new String(System.in.readAllBytes()).split("\n")) {
            String name = args[0] + "/" + number++;
            System.setIn(new ByteArrayInputStream("from stdin\n".getBytes()));
            System.setOut(new PrintStream(name + ".out"));
            System.setErr(new PrintStream(name + ".err"));
            int status = ToolRunner.run(new Configuration(), new FsShell(), line.split("\t", -1));
            Files.writeString(Path.of(name + ".status"), Integer.toString(status & 255));
        }
    }
}
