package scripting_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"shorturl/scripting"
)

func TestHTTPClient(t *testing.T) {
	var strayRequests atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayRequests.Add(1) }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			w.Header().Set("Location", other.URL)
			w.WriteHeader(http.StatusFound)
		case "/slow":
			<-r.Context().Done()
		case "/huge":
			w.Write(make([]byte, 1<<20+1))
		case "/broken":
			panic(http.ErrAbortHandler)
		case "/teapot":
			http.Error(w, "tea", http.StatusTeapot)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s|%s|%s|%s", r.Method, r.Header.Get("Content-Type"), r.Header.Get("X-Key"), body)
		}
	}))
	defer server.Close()
	allowed, forbidden := server.Listener.Addr().String(), other.Listener.Addr().String()
	to := func(url, source string) string {
		return fmt.Sprintf("const c = httpClient; c.RequestUri = %q; try { %s } catch (e) { return e.code || e.message }", url, source)
	}

	expect(t, newPool(t, scripting.Options{HTTPAllowedHosts: []string{allowed}}), scripting.Call{}, [][2]string{
		{to(server.URL, `c.Content = "{}"; c.RequestHeaders.Add("X-Key", "k"); return [c.Post(), c.Get(), c.StatusCode, c.IsSuccess]`),
			`["POST|application/json|k|{}","GET||k|",200,true]`},
		{to(server.URL, `c.Content = "a"; c.MediaType = "text/plain"; c.RequestHeaders.Add("X-Key", "k"); c.RequestHeaders.Clear(); return [c.Put(), c.Patch(), c.Delete()]`),
			`["PUT|text/plain||a","PATCH|text/plain||a","DELETE|||"]`},
		{to(server.URL+"/teapot", `return [c.Get(), c.StatusCode, c.IsSuccess]`), `["tea\n",418,false]`},
		{to(server.URL+"/moved", `c.Get(); return [c.StatusCode, c.ResponseHeaders.Location]`), fmt.Sprintf(`[302,%q]`, other.URL)},
		{to(server.URL+"/slow", `c.TimeOut = 20; return [c.Get(), c.StatusCode, c.IsTimeOut]`), `["",0,true]`},
		{to(server.URL+"/huge", `c.Get()`), `"too_large"`},
		{to(server.URL+"/broken", `c.Get()`), `"request_failed"`},
		{to(server.URL, `c.RequestHeaders.Add("X-Key", "a\r\nB: c"); c.Get()`), `"request_failed"`},
		{to(server.URL, `c.Content = {}; c.Post()`), `"httpClient.Content must be text: use JSON.stringify"`},
		{to("ftp://"+allowed, `c.Get()`), `"request_failed"`},
		{to(other.URL, `c.Get()`), `"host_not_allowed"`},
		{to("http://"+allowed+"@"+forbidden, `c.Get()`), `"host_not_allowed"`},
	})
	expect(t, newPool(t, scripting.Options{HTTPAllowedHosts: []string{"127.0.0.1"}}), scripting.Call{}, [][2]string{
		{to(server.URL, `return c.Get()`), `"GET|||"`},
	})

	_, err := run(t, newPool(t, scripting.Options{}), fmt.Sprintf("httpClient.RequestUri = %q; httpClient.Get()", other.URL+"/secret"), scripting.Call{})
	if text := fmt.Sprint(err); !strings.Contains(text, "scripts.http_allowed_hosts") || strings.Contains(text, "secret") {
		t.Errorf("with no allowed hosts: got %v", err)
	}
	if n := strayRequests.Load(); n != 0 {
		t.Errorf("%d requests reached a host that is not allowed", n)
	}
}
