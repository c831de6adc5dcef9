<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="iron" tests="{{ tests.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}">
  <testsuite name="iron" tests="{{ tests.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}" skipped="{{ self.count("skipped") }}">
{%- for test in tests %}
    <testcase classname="{{ test.class }}" name="{{ test.name }}">
{%- if let Some(element) = test.element() %}
      <{{ element }} message="{{ test.lines[0] }}">{{ test.text() }}</{{ element }}>
{%- else %}
      <system-out>{{ test.text() }}</system-out>
{%- endif %}
    </testcase>
{%- endfor %}
{%- if let Some(text) = geomean %}
    <system-out>{{ text }}</system-out>
{%- endif %}
  </testsuite>
</testsuites>

