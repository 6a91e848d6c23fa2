<?xml version="1.0"?>
<ruleset name="Haricot">
  <rule ref="PSR12"/>
  <!-- So that PHP itself checks the types of the package's calls. -->
  <rule ref="Generic.PHP.RequireStrictTypes">
    <include-pattern>*/client/php/*</include-pattern>
  </rule>
</ruleset>
