//go:build long && linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rnws/test/harness"
)

func TestHeapSnapshotSummaryUsesLessMemoryThanFileSize(t *testing.T) {
	const nodeCount, classCount, minFileSize = 2_500_000, 50_000, 200 << 20
	path := filepath.Join(t.TempDir(), "huge.heapsnapshot")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	writer := bufio.NewWriter(file)
	writeArray := func(name, firstItem string, formatItem func(i int) string) {
		fmt.Fprintf(writer, `,%q:[%s`, name, firstItem)
		for i := 1; i < nodeCount; i++ {
			fmt.Fprint(writer, ",", formatItem(i))
		}
		fmt.Fprint(writer, "]")
	}
	fmt.Fprint(writer, `{"snapshot":{"meta":{"node_fields":["type","name","id","self_size","edge_count"],"node_types":[["string","object"]]}}`)
	writeArray("nodes", "1,0,0,4096000,2", func(i int) string { return fmt.Sprintf("%d,%d,%d,32,2\n", i%2, i%classCount, 2*i+1) })
	writeArray("edges", "1,0,0", func(i int) string { return fmt.Sprintf("2,%d,%d,2,%d,%d\n", i, 5*i, i, 5*(nodeCount-i)) })
	writeArray("strings", `"Largest"`, func(i int) string { return fmt.Sprintf(`"Name%020d"`, i) })
	fmt.Fprint(writer, "}")
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	info, err := file.Stat()
	if err != nil || info.Size() < minFileSize || file.Close() != nil {
		t.Fatalf("expected a snapshot of at least %d bytes, got %+v, error %v", minFileSize, info, err)
	}

	command := harness.New(t).NewCommand(t.TempDir(), "profile", "show", path)
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, string(output), "2500000 objects", "Largest")
	peakRSS := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	t.Logf("peak RSS %d MB, CPU time %s", peakRSS>>20, command.ProcessState.UserTime())
	if peakRSS >= minFileSize {
		t.Errorf("peak RSS = %d bytes, expected less than the snapshot's %d", peakRSS, minFileSize)
	}
}
