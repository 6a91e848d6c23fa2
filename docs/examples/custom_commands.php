<?php

// Sends Haricot's put-with and fail beside the commands of pheanstalk 4 to 8. They go straight to
// its socket, because from version 5 it throws on any reply that beanstalkd lacks.
//
//   php custom_commands.php [HOST [PORT]]

declare(strict_types=1);

use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Pheanstalk;
use Pheanstalk\SocketFactory;
use Pheanstalk\Values\TubeName;

require 'Pheanstalk/autoload.php'; // With Composer: vendor/autoload.php

// From version 5, a tube's name is an object.
$tube = fn (string $name) => class_exists(TubeName::class) ? new TubeName($name) : $name;

// Only the connection that holds a job can fail it, so pheanstalk must share this socket. Once that
// is lost, every call throws.
$socket = (new SocketFactory($argv[1] ?? '127.0.0.1', (int) ($argv[2] ?? 11300)))->create();
$queue = Pheanstalk::createWithFactory(new class ($socket) implements SocketFactoryInterface {
    public function __construct(private SocketInterface $socket)
    {
    }

    public function create(): SocketInterface
    {
        return $this->socket;
    }
});

// Both commands are a line and a block of data, and both get one line.
$send = function (string $line, string $data) use ($socket): string {
    $socket->write("$line\r\n$data\r\n");
    $reply = $socket->getLine();
    if (!preg_match('/^(INSERTED|EXISTS|RETRYING|BURIED)\b/', $reply)) {
        throw new RuntimeException("$reply in response to '$line'");
    }
    return $reply;
};

// The key makes the put safe to repeat: the second one finds the job of the first.
$body = 'order 1042';
$options = 'tube=invoices key=order-1042 max-attempts=3 backoff=exponential:30';
$put = sprintf('put-with %d %s', strlen($body), $options);
echo $send($put, $body), "\n";
echo $send($put, $body), "\n";

// The server keeps the error text for peek-error, and chooses between a retry and burial.
$queue->watch($tube('invoices'));
$queue->ignore($tube('default'));
$job = $queue->reserve();
$error = 'the printer is out of paper';
$reply = $send(sprintf('fail %d %d', $job->getId(), strlen($error)), $error);
echo sscanf($reply, 'RETRYING %d', $wait) === 1 ? "next attempt in $wait s\n" : "buried\n";
