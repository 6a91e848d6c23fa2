<?php

// Picks a tube's server as the haricot command and the C++ client do.
//
//   php server_for_tube.php queue-1:11300,queue-2:11300 TUBE...

declare(strict_types=1);

$serverFor = function (string $tube, array $servers): string {
    // A cluster hashes as its first node. A socket's path may have a + of its own.
    $name = fn (string $s): string => str_starts_with($s, 'unix:') ? $s : explode('+', $s)[0];
    $score = fn (string $server): string => hash('sha256', $name($server) . " $tube");
    usort($servers, fn (string $a, string $b): int => strcmp($score($b), $score($a)));
    return $servers[0];
};

foreach (array_slice($argv, 2) as $tube) {
    echo $serverFor($tube, explode(',', $argv[1])), "\n";
}
