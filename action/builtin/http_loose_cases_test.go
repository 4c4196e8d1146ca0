package builtin_test

import (
	"slices"
	"strconv"
	"strings"
)

// A looseCase is a task and what the server replies to it. $AT stands for the server's address, and $PORT for its port.
type looseCase struct {
	name string
	// download runs get_url in place of uri.
	download bool
	args     fields
	env      fields
	// replies are sent one a request. The last is repeated.
	replies []string
	// words are in the message of the result.
	words string
	// curlFails says that curl gives up on the reply, having sent the request.
	curlFails bool
}

type fields = map[string]any

// replyWith returns a complete reply that has the given header lines.
func replyWith(status string, lines ...string) string {
	return "HTTP/1.1 " + status + "\r\n" + strings.Join(append(lines, "Content-Length: 2"), "\r\n") + "\r\n\r\nok"
}

func looseCases() (cases []looseCase) {
	for _, group := range [][]looseCase{urlCases(), requestCases(), redirectCases(), replyCases(), cookieCases(), nameCases(), proxyCases()} {
		cases = append(cases, group...)
	}
	return cases
}

func urlCases() (cases []looseCase) {
	for _, url := range []string{
		"http://$AT", "http://$AT?a", "http://$AT/?", "http://$AT/a?#", "http://$AT/a#b#c", "http://$AT/a#%zz", "http://$AT//a//b",
		"http://$AT/a%2Fb/[c]|d", "http://$AT/20%off?a=5%", "http://$AT/%", "http://$AT/%7e%2f%C3%A9%ff", "http://$AT/a/../b/./c/..",
		"http://$AT/\"<>\\^`{}*'!$&(),;=:@~", "http://$AT/a;b?c=[1]|{2}&d=\"e\"?", "HTTP://$AT/A", " http://$AT/a\n", "http://LocalHost:$PORT/",
		"http://127.0.0.1:0$PORT/", "http://127.0.0.%31:$PORT/", "http://[::1]:$PORT/a", "http://$AT/a\r\nB: c", "http://$AT/a\x01",
		"http://127.0.0.1:x/", "http:///a", "$AT/a", "http://[::1/",
	} {
		cases = append(cases, looseCase{name: "url " + url, args: fields{"url": url}})
	}
	demand := replyWith("401 No", `WWW-Authenticate: Basic realm="r"`)
	for _, login := range []string{"me:wxyz", "me", "me:", ":wxyz", `DOM\me:w^x|y"z`, "me:w%40x%zz", "me%40a.test:wx:yz", "me:wx yz", "me:wxéyz", "me:100%"} {
		cases = append(cases,
			looseCase{name: "login " + login, args: fields{"url": "http://" + login + "@$AT/"}, replies: []string{demand, replyWith("200 OK")}},
			looseCase{name: "forced login " + login, args: fields{"url": "http://" + login + "@$AT/", "force_basic_auth": true}})
	}
	return cases
}

func requestCases() (cases []looseCase) {
	for name, args := range map[string]fields{
		"odd names":     {"headers": fields{"x-api_key": "a", "X1a.b/c": "d", "a b": "e"}},
		"odd values":    {"headers": fields{"A": "é", "B": "a\x01\tb", "C": ""}},
		"line break":    {"headers": fields{"A": "a\r\nB: c"}},
		"colon in name": {"headers": fields{"A:": "a"}},
		"own headers":   {"headers": fields{"host": "other", "user-agent": "mine", "Connection": "keep-alive", "Accept-Encoding": "br"}},
		"own length":    {"method": "POST", "body": "abc", "headers": fields{"Content-Length": "3"}},
		"own chunks":    {"method": "POST", "body": "abc", "headers": fields{"Transfer-Encoding": "chunked"}},
		"empty POST":    {"method": "POST"},
		"empty DELETE":  {"method": "DELETE"},
		"GET with body": {"body": "abc"},
		"HEAD":          {"method": "HEAD"},
	} {
		cases = append(cases, looseCase{name: "request " + name, args: args})
	}
	return cases
}

func redirectCases() (cases []looseCase) {
	for _, line := range []string{
		"Location: /20%off", "Location: /a%2Fb|[c]?d=%", "Location: /a b?c d", "Location: /é", "Location: /\xe9", "Location: next", "Location: ../../../up/./x",
		"Location: ?only", "Location: #only", "Location: /a#b", "Location: //$AT/a/../b", "Location: http://$AT", "Location: HTTP://$AT/a/../b?", "Location: a:b/c",
		"Location: /a//b/", "Location: a//b", "Location: ..", "Location: http:x", "Location:   /padded  ", "Location: /a\tb", "Location: /one\r\nLocation: /two", "URI: /old",
		"Location: file:///nowhere", "Location: ;p", `Location: \a\b`, "Location:", "Other: 1",
	} {
		cases = append(cases, looseCase{
			name: "redirect " + line, args: fields{"url": "http://$AT/d/e/f?q"}, replies: []string{replyWith("302 Found", line), replyWith("200 OK")},
		})
	}
	for _, location := range []string{"/20%off b|", "../x", "http://[odd", "mailto:a"} {
		cases = append(cases, looseCase{
			name: "unfollowed " + location, args: fields{"url": "http://$AT/d/e", "follow_redirects": "none", "status_code": 302},
			replies: []string{replyWith("302 Found", "Location: "+location)},
		})
	}
	cases = append(cases, looseCase{name: "redirect loop", replies: []string{replyWith("302 Found", "Location: /")}, words: "infinite loop"})
	for _, policy := range []string{"all", "urllib2"} {
		for _, method := range []string{"POST", "PUT", "HEAD"} {
			for _, status := range []string{"300", "301", "302", "303", "307", "308"} {
				args := fields{"method": method, "follow_redirects": policy}
				if method != "HEAD" {
					args["body"] = "abc"
				}
				cases = append(cases, looseCase{
					name: "redirect " + policy + " " + method + " " + status, args: args,
					replies: []string{replyWith(status+" Moved", "Location: /next"), replyWith("200 OK")},
				})
			}
		}
	}
	return cases
}

func replyCases() (cases []looseCase) {
	const head = "HTTP/1.1 200 OK\r\n"
	const chunks = "\r\n\r\n2\r\nok\r\n0\r\n\r\n"
	add := func(curlFails bool, replies ...string) {
		for _, reply := range replies {
			cases = append(cases, looseCase{name: replyName(reply), args: fields{"return_content": true}, replies: []string{reply}, curlFails: curlFails})
		}
	}
	for _, line := range []string{
		"A: 1\r\n  2\r\n\t3", "A : 1\r\nB: 2", "A B: 1\r\nC: 2", "A(b)/c: 1", "A: a\x01\x7fb", "A: é", "A: \xe9", "É: 1\r\nB: 2", ": 1\r\nB: 2", "A:1", "A:",
		"A:  1  ", "A: 1\r\na: 2", "Content-Length: 2", "Content-Length: 1", "Trailer: Content-Length", "Connection: close", "Pragma: no-cache",
		"Transfer-Encoding: identity", "Content-Encoding: none", "Content-Type: Application/JSON; odd", "A: " + strings.Repeat("a", 60_000),
	} {
		add(false, replyWith("200 OK", line))
	}
	add(true, replyWith("200 OK", "no colon", "B: 2"), replyWith("200 OK", " A: 1", "B: 2"), replyWith("200 OK", "A: a\x00b"))
	add(false,
		"HTTP/1.1 200\r\n\r\nok", "HTTP/1.0 200 Très bien\r\n\r\nok", "HTTP/1.1 200 OK\nA: 1\n\nok", "HTTP/1.1 404 Not  here \r\n\r\n",
		"HTTP/1.1 100 Continue\r\n\r\n"+replyWith("200 OK"), "HTTP/1.1 204 None\r\nContent-Length: 5\r\n\r\n", "HTTP/1.1 999 Odd\r\n\r\n",
		head+"Content-Length: x\r\n\r\nok", head+"Content-Length: -1\r\n\r\nok", head+"Content-Length: +2\r\n\r\nokay", head+"Content-Length: 2, 2\r\n\r\nok",
		head+"Content-Length:\r\n\r\nok", head+"Content-Length: 2 \r\n\r\nokay", head+"Content-Length: 5\r\n\r\nok",
		head+"Transfer-Encoding: Chunked"+chunks, head+"Content-Length: 1\r\nTransfer-Encoding: chunked"+chunks,
		head+"Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked"+chunks, "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked"+chunks,
		head+"Transfer-Encoding: chunked\r\n\r\n02 ;a=b\r\nok\r\n0\r\nA: 1\r\n\r\n", head+"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n",
		head+"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", head+"Transfer-Encoding: chunked\r\n\r\nz\r\nok\r\n", head+"Transfer-Encoding: odd\r\n\r\nok",
		"SSH-2.0-Other\r\n", "HTTP/1.1 20 OK\r\n\r\n", "HTTP/1.1 OK\r\n\r\n", "\r\n"+replyWith("200 OK"),
	)
	add(true,
		"HTTP/1.1  200  OK\r\n\r\nok", "HTTP/1.1\t200\tOK\r\n\r\nok", "HTTP/1.2 200 OK\r\n\r\nok", head+"A: 1\r\n",
		head+"Transfer-Encoding: chunked\r\n\r\n2\nok\r\n0\n\n", head+"Transfer-Encoding: chunked\r\n\r\n0x2\r\nok\r\n0\r\n\r\n",
	)
	for _, kind := range []string{"application/json;", "application/json; charset", "application/json;charset=utf-8;charset=utf-8", "text/json, text/json", "text/plain; a=b c; charset=latin-1"} {
		reply := head + "Content-Type: " + kind + "\r\n\r\n[\"é\"]"
		cases = append(cases, looseCase{name: "type " + kind, args: fields{"return_content": true}, replies: []string{reply}})
	}
	return append(cases,
		looseCase{name: "no reply", replies: []string{""}, words: "Connection failure: Remote end closed connection without response"},
		looseCase{name: "no reply to POST", args: fields{"method": "POST", "body": "abc"}, replies: []string{""}, words: "Remote end closed"},
		looseCase{name: "closed port", args: fields{"url": "http://127.0.0.1:$CLOSED/"}, words: "Request failed: <urlopen error [Errno 111] Connection refused>"},
		looseCase{name: "closed port for a download", download: true, args: fields{"url": "http://127.0.0.1:$CLOSED/", "dest": "$DIR"}, words: "Request failed: <urlopen error [Errno 111] Connection refused>"},
	)
}

func cookieCases() (cases []looseCase) {
	for _, cookies := range []string{
		`a={"n":4}`, `a="quoted"`, `a=b c,d\e`, "a=é", "a[b]=1", "a b = 1 ; Path = /", "a", "a=", "=1", "a=1=2", `a="b;c"`, "z=1\nb=2\nz=3", "a=1; Path=/other",
		"a=1; Path=/\nb=2; Path=/d\na=3; Path=/d/next", "a=1; Path=/d/ne", "a=1; Path=d", `a=1; Path="/d"`, "a=1; Secure", "a=1; Domain=other.test", "a=1; Domain=127.0.0.1", "a=1; Domain=",
		"a=1; Max-Age=0", "a=1; Max-Age=x", "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "a=1\na=; Max-Age=-1", "a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT",
		"a=1; expires=Sunday, 06-Nov-94 08:49:37 GMT", "a=1; Expires=1 Jan 2001", "a=1; Expires=never", "a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", `a="1"; Version=1`, "a=1;;; HttpOnly; SameSite=odd",
		"a=1; Port=1", "a=1, b=2",
	} {
		header := "Set-Cookie: " + strings.ReplaceAll(cookies, "\n", "\r\nSet-Cookie: ")
		cases = append(cases, looseCase{
			name: "cookie " + cookies, args: fields{"url": "http://$AT/d/e"},
			replies: []string{replyWith("302 Found", "Location: /d/next", header), replyWith("200 OK")},
		})
	}
	set := replyWith("302 Found", "Location: http://localhost:$PORT/", "Set-Cookie: a=1")
	return append(cases,
		looseCase{name: "cookie for another host", replies: []string{set, replyWith("200 OK", "Set-Cookie: b=2; Domain=localhost")}},
		looseCase{name: "cookie beside the task's", args: fields{"url": "http://localhost:$PORT/a", "headers": fields{"Cookie": "own=1"}}, replies: []string{set, replyWith("200 OK")}},
	)
}

func nameCases() (cases []looseCase) {
	for _, download := range []bool{true, false} {
		module := map[bool]string{true: "get_url", false: "uri"}[download]
		for _, disposition := range []string{
			"attachment; filename=a b.tgz", "filename=a", `attachment;FileName = "a;b" ; size=1`, `attachment; filename="a\"b\\c\d"`, "attachment; filename=a;", "attachment; filename='a'",
			`attachment; filename="a`, "attachment; filename=<a>", "attachment; filename=a; filename=b", "attachment; filename=a%20b", "attachment; filename=é", "attachment; filename=\xe9",
			"attachment; filename=a(1),[2]=.txt", `attachment; filename="../../a"`, "attachment; filename=/b/a", `attachment; filename=..\a`, "attachment filename=a", "inline", `inline; filename=""`,
			`attachment; filename="a"; filename*=UTF-8''b`, `attachment; filename*=UTF-8''b; filename=a`, "attachment; filename*0=a; filename*1=b", "attachment;\r\n filename=a", "attachment; filename=a/",
		} {
			cases = append(cases, looseCase{
				name: module + " name " + strconv.QuoteToASCII(disposition), download: download, args: fields{"url": "http://$AT/plain", "dest": "$DIR"},
				replies: []string{replyWith("200 OK", "Content-Disposition: "+disposition)},
			})
		}
		for _, path := range []string{"", "/a/", "/a%20b", "/20%off|", "/a;b?c/d#e"} {
			cases = append(cases, looseCase{name: module + " name of " + path, download: download, args: fields{"url": "http://$AT" + path, "dest": "$DIR"}})
		}
	}
	// The SHA-1 of "ok".
	const sum = "7a85f4764bbd6daf1c3545efbbf0f279a6dc0beb"
	for _, name := range []string{"20%off", "a%2Bb"} {
		cases = append(cases, looseCase{
			name: "listed sum of " + name, download: true, args: fields{"url": "http://$AT/" + name, "dest": "$DIR/f", "checksum": "sha1:http://$AT/sums"},
			replies: []string{"HTTP/1.1 200 OK\r\n\r\n00  other\n" + sum + "  " + name + "\n", replyWith("200 OK")},
		})
	}
	return cases
}

// proxyCases have the server be its own proxy, which is asked for the whole URL.
func proxyCases() (cases []looseCase) {
	for _, proxy := range []string{
		"$AT", "http://$AT/", "HTTP://$AT/path", "me:wxyz@$AT", `http://DOM\me:w^x|y@$AT`, "http://me:w#x?y@$AT", "http://me:wx/yz@$AT/", "http://me@a.test:wx@yz@$AT",
		"http://me:w%40x%zz%@$AT", "http://me:wx yz[é]@$AT", "http://me@$AT", "http://me:@$AT",
	} {
		cases = append(cases, looseCase{name: "proxy " + proxy, args: fields{"url": "http://localhost:$PORT/a%2F|%?b"}, env: fields{"http_proxy": proxy}})
	}
	for _, list := range []string{"*", "localhost", ".localhost", "LOCALHOST:$PORT", "a.test , localhost", "host", "localhost:1", "*.localhost", "a.test localhost", "127.0.0.1"} {
		cases = append(cases, looseCase{name: "no_proxy " + list, args: fields{"url": "http://localhost:$PORT/"}, env: fields{"http_proxy": "$AT", "no_proxy": list}})
	}
	return append(cases,
		looseCase{name: "no_proxy for IPv6", args: fields{"url": "http://[::1]:$PORT/"}, env: fields{"http_proxy": "$AT", "no_proxy": "[::1]"}},
		looseCase{name: "proxy for a URL with no path", args: fields{"url": "http://localhost:$PORT"}, env: fields{"http_proxy": "$AT"}},
		looseCase{
			name: "proxy refuses a tunnel", args: fields{"url": "https://localhost:$PORT/"}, env: fields{"https_proxy": `http://DOM\me:w#xyz@$AT`},
			replies: []string{replyWith("403 Forbidden")}, words: "Tunnel connection failed: 403",
		},
	)
}

// knownDifferences turn Ansible's exchange into drover's, where that differs on purpose.
var knownDifferences = map[string]func(e *exchange){
	// Ansible takes a URL that it has tidied for a redirect.
	"url http://$AT/a?#":  registers("url", "http://$AT/a?#", "redirected", "False"),
	"url  http://$AT/a\n": registers("url", ` http://$AT/a\n`, "redirected", "False"),
	// It sends all but the last fragment, the spaces around a Location, and no path to a proxy.
	"url http://$AT/a#b#c": func(e *exchange) { e.Requests = []string{`GET /a HTTP/1.1\r\nHost: $AT`} },
	"proxy for a URL with no path": func(e *exchange) {
		e.Requests = []string{`GET http://localhost:$PORT/ HTTP/1.1\r\nHost: localhost:$PORT`}
	},
	"redirect Location:   /padded  ": func(e *exchange) {
		e.Requests = []string{e.Requests[0], `GET /padded HTTP/1.1\r\nHost: $AT`}
		e.Result["url"] = "http://$AT/padded"
	},
	// It minds a Location that it does not follow.
	"unfollowed mailto:a": registers("msg", "HTTP Error 302: Found"),
	"unfollowed http://[odd": func(e *exchange) {
		e.Failed = false
		e.Result = map[string]string{
			"content_length": "2", "location": "http://[odd", "msg": "HTTP Error 302: Found", "redirected": "False", "status": "302", "url": "http://$AT/d/e",
		}
	},
	// It loses all headers after a malformed one, even those that say where the body ends.
	replyName(replyWith("200 OK", "A : 1", "B: 2")):    registers("a", "1", "b", "2", "content_length", "2", "msg", "OK (2 bytes)"),
	replyName(replyWith("200 OK", "A B: 1", "C: 2")):   registers("c", "2", "content_length", "2", "msg", "OK (2 bytes)"),
	replyName(replyWith("200 OK", "É: 1", "B: 2")):     registers("b", "2", "content_length", "2", "msg", "OK (2 bytes)"),
	replyName(replyWith("200 OK", "no colon", "B: 2")): registers("b", "2", "content_length", "2", "msg", "OK (2 bytes)"),
	// Its get_url names this one after the URL, too.
	`uri name "attachment; filename=a/"`: func(e *exchange) { e.Files = []string{"plain"} },
}

func registers(keysAndValues ...string) func(e *exchange) {
	return func(e *exchange) {
		for pair := range slices.Chunk(keysAndValues, 2) {
			e.Result[pair[0]] = pair[1]
		}
	}
}

func replyName(reply string) string {
	return "reply " + strconv.QuoteToASCII(reply[:min(len(reply), 100)])
}
