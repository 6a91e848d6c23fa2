<?xml version="1.0"?>
<psalm errorLevel="1" phpVersion="8.1" autoloader="tests/e2e/php/frameworks.php"
       findUnusedCode="false" findUnusedBaselineEntry="false">
  <projectFiles>
    <directory name="client/php/src"/>
  </projectFiles>
</psalm>
