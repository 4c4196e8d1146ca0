<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="22" failures="1" errors="1" skipped="4" time="2.125">
  <testsuite name="Deploy" timestamp="2026-12-25T10:29:10" tests="22" failures="1" errors="1" skipped="4" time="2.125">
    <testcase name="Greet" classname="web1" time="0.010"></testcase>
    <testcase name="Greet" classname="web2" time="0.011"></testcase>
    <testcase name="Greet" classname="db1" time="0.001">
      <error message="ssh to root@127.0.0.1:1: dial tcp 127.0.0.1:1: connect: connection refused">{&#xA;    &#34;changed&#34;: false,&#xA;    &#34;msg&#34;: &#34;ssh to root@127.0.0.1:1: dial tcp 127.0.0.1:1: connect: connection refused&#34;,&#xA;    &#34;unreachable&#34;: true&#xA;}</error>
    </testcase>
    <testcase name="Configure" classname="web1" time="0.025"></testcase>
    <testcase name="Configure" classname="web2" time="0.024"></testcase>
    <testcase name="Not needed" classname="web1" time="0.000">
      <skipped></skipped>
    </testcase>
    <testcase name="Not needed" classname="web2" time="0.000">
      <skipped></skipped>
    </testcase>
    <testcase name="Secret" classname="web1" time="0.010"></testcase>
    <testcase name="Wait" classname="web1" time="0.004">
      <system-out>{&#xA;    &#34;attempts&#34;: 1,&#xA;    &#34;changed&#34;: true,&#xA;    &#34;cmd&#34;: [&#xA;        &#34;/bin/false&#34;&#xA;    ],&#xA;    &#34;delta&#34;: &#34;0:00:00.001471&#34;,&#xA;    &#34;end&#34;: &#34;2026-12-25 10:29:10.115636&#34;,&#xA;    &#34;failed&#34;: true,&#xA;    &#34;msg&#34;: &#34;non-zero return code&#34;,&#xA;    &#34;rc&#34;: 1,&#xA;    &#34;start&#34;: &#34;2026-12-25 10:29:10.114165&#34;,&#xA;    &#34;stderr&#34;: &#34;&#34;,&#xA;    &#34;stderr_lines&#34;: [],&#xA;    &#34;stdout&#34;: &#34;&#34;,&#xA;    &#34;stdout_lines&#34;: []&#xA;}</system-out>
    </testcase>
    <testcase name="Wait" classname="web2" time="0.000">
      <skipped></skipped>
    </testcase>
    <testcase name="Migrate" classname="web1" time="2.037"></testcase>
    <testcase name="Migrate" classname="web2" time="0.000">
      <skipped></skipped>
    </testcase>
    <testcase name="More" classname="web1" time="0.000"></testcase>
    <testcase name="More" classname="web2" time="0.000"></testcase>
    <testcase name="Show" classname="web1" time="0.000"></testcase>
    <testcase name="Show" classname="web2" time="0.000"></testcase>
    <testcase name="Risky" classname="web1" time="0.000">
      <system-out>{&#xA;    &#34;changed&#34;: false,&#xA;    &#34;failed&#34;: true,&#xA;    &#34;msg&#34;: &#34;not today&#34;&#xA;}</system-out>
    </testcase>
    <testcase name="Risky" classname="web2" time="0.000">
      <system-out>{&#xA;    &#34;changed&#34;: false,&#xA;    &#34;failed&#34;: true,&#xA;    &#34;msg&#34;: &#34;not today&#34;&#xA;}</system-out>
    </testcase>
    <testcase name="Check" classname="web1" time="0.000"></testcase>
    <testcase name="Check" classname="web2" time="0.000">
      <failure message="Assertion failed">{&#xA;    &#34;assertion&#34;: &#34;inventory_hostname == &#39;web1&#39;&#34;,&#xA;    &#34;changed&#34;: false,&#xA;    &#34;evaluated_to&#34;: false,&#xA;    &#34;failed&#34;: true,&#xA;    &#34;msg&#34;: &#34;Assertion failed&#34;&#xA;}</failure>
    </testcase>
    <testcase name="set_stats" classname="web1" time="0.000"></testcase>
    <testcase name="Restart" classname="web1" time="0.001"></testcase>
  </testsuite>
  <testsuite name="nobody" timestamp="2026-12-25T10:29:12" tests="0" failures="0" errors="0" skipped="0" time="0.000"></testsuite>
</testsuites>
