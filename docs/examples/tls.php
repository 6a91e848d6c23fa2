<?php

// Connects pheanstalk 4 to 8 through a tls:// stream with a client certificate, and puts a job.
//
//   php tls.php HOST PORT CA_FILE CERT_FILE KEY_FILE

declare(strict_types=1);

use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Socket\FileSocket;
use Pheanstalk\Values\Timeout;

require 'Pheanstalk/autoload.php'; // With Composer: vendor/autoload.php

// PHP verifies the server's chain and name by default.
$files = ['cafile' => $argv[3], 'local_cert' => $argv[4], 'local_pk' => $argv[5]];

$factory = new class ("tls://$argv[1]:$argv[2]", $files) implements SocketFactoryInterface {
    public function __construct(private string $address, private array $files)
    {
    }

    public function create(): SocketInterface
    {
        $context = stream_context_create(['ssl' => $this->files]);
        $stream = stream_socket_client($this->address, timeout: 10, context: $context)
            ?: throw new RuntimeException("cannot connect to $this->address");

        return new class ($stream) extends FileSocket {
            public function __construct($stream)
            {
                if (class_exists(Timeout::class)) { // From version 5
                    parent::__construct($stream, new Timeout(10));
                } else {
                    $this->socket = $stream;
                }
            }
        };
    }
};

echo 'put job ', Pheanstalk::createWithFactory($factory)->put('hello')->getId(), "\n";
