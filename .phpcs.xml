<?xml version="1.0"?>
<ruleset name="Haricot">
  <rule ref="PSR12"/>
</ruleset>
