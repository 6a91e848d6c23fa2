<?php

// Puts a job through pheanstalk's fsockopen socket, which takes a host such as tls://localhost.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;
use Pheanstalk\SocketFactory;

require 'Pheanstalk/autoload.php';

$factory = new SocketFactory($argv[1], (int) $argv[2], implementation: SocketFactory::FSOCKOPEN);
echo Pheanstalk::createWithFactory($factory)->put('hello')->getId();
