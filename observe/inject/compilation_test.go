package inject

import (
	"strings"
	"testing"
)

func TestHeartbeatAndScriptUseTheSameCompilationSize(t *testing.T) {
	declaration := "COMPILATION_BYTES=" + compilationBytesExpression + ";"
	if !strings.Contains(strings.ReplaceAll(earlyBundle, " ", ""), declaration) {
		t.Errorf("earlyBundle does not contain %q; compilationBytesExpression must equal COMPILATION_BYTES", declaration)
	}
}
