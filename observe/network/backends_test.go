package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
)

// fakeBackends has another worktree's service on port 8085.
type fakeBackends struct{ failedPorts []int }

func (*fakeBackends) FindForeignService(port int) string {
	return map[int]string{8085: "service api of shop@other"}[port]
}

func (b *fakeBackends) HandleFailedRequest(_ devices.DeviceKey, port int) {
	b.failedPorts = append(b.failedPorts, port)
}

func TestRequestToAnotherWorktreesServiceIsMarked(t *testing.T) {
	env := newFakeEnv(t)
	backends := &fakeBackends{}
	env.monitor.SetBackends(backends)
	for index, testCase := range []struct {
		exchange   Exchange
		isExpected bool
	}{
		{Exchange{URL: "http://127.0.0.1:8085/a"}, true},
		{Exchange{URL: "HTTP://user:password@LOCALHOST:8085?a"}, true},
		{Exchange{URL: "http://[::1]:8085"}, true},
		{Exchange{URL: "http://10.0.2.2:8085/a"}, true},
		{Exchange{URL: "http://127.0.0.1:8082/a", FinalURL: "http://127.0.0.1:8085/b"}, true},
		{Exchange{URL: "http://127.0.0.1:8085/a", State: Failed}, true},
		{Exchange{URL: "http://127.0.0.1:8085/a", RuleID: "m1"}, false},
		{Exchange{URL: "http://a.test:8085/a"}, false},
		{Exchange{URL: "http://127.0.0.1:8082/:8085", ForeignService: "sent by the app"}, false},
		{Exchange{URL: "http://localhost:3000/a", State: Failed}, false},
		{Exchange{URL: "http://a.test:4000/a", State: Failed}, false},
	} {
		exchange := testCase.exchange
		exchange.Key = fmt.Sprint("load.", index)
		exchange.State = cmp.Or(exchange.State, Done)
		env.appendExchange(exchange)
		result, err := runList(t.Context(), env, listInput{Limit: 1})
		if err != nil || strings.Contains(result.Text(), "another worktree's backend") != testCase.isExpected {
			t.Errorf("%+v: net = %q, %v; expected a mark: %v", exchange, result.Text(), err, testCase.isExpected)
		}
	}
	if !slices.Equal(backends.failedPorts, []int{3000}) {
		t.Errorf("failed loopback ports = %v, expected only 3000", backends.failedPorts)
	}
}
