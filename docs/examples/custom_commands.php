<?php

// Sends Haricot's put-with and fail through pheanstalk, as custom commands.
//
//   php custom_commands.php [HOST [PORT]]

declare(strict_types=1);

use Pheanstalk\Command\AbstractCommand;
use Pheanstalk\Connection;
use Pheanstalk\Contract\ResponseParserInterface;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Response\ArrayResponse;
use Pheanstalk\SocketFactory;

require 'Pheanstalk/autoload.php'; // With Composer: vendor/autoload.php

// Both commands are a line and a block of data, and both get a word and perhaps a number.
$command = fn (string $line, string $data) => new class ($line, $data) extends AbstractCommand implements
    ResponseParserInterface
{
    public function __construct(private string $line, private string $data)
    {
    }

    public function getCommandLine(): string
    {
        return $this->line;
    }

    public function hasData(): bool
    {
        return true;
    }

    public function getData(): string
    {
        return $this->data;
    }

    public function parseResponse(string $responseLine, ?string $responseData): ArrayResponse
    {
        if (!preg_match('/^(INSERTED|EXISTS|RETRYING|BURIED) ?(\d*)$/', $responseLine, $match)) {
            throw new RuntimeException("$responseLine in response to '$this->line'");
        }
        return $this->createResponse($match[1], ['number' => (int) $match[2]]);
    }
};

// Only the connection that holds a job can fail it, so pheanstalk must share this one.
$connection = new Connection(new SocketFactory($argv[1] ?? '127.0.0.1', (int) ($argv[2] ?? 11300)));
$queue = new Pheanstalk($connection);

// The key makes the put safe to repeat: the second one finds the job of the first.
$body = 'order 1042';
$options = 'tube=invoices key=order-1042 max-attempts=3 backoff=exponential:30';
$put = $command(sprintf('put-with %d %s', strlen($body), $options), $body);
foreach ([$put, $put] as $attempt) {
    $reply = $connection->dispatchCommand($attempt);
    echo "{$reply->getResponseName()} {$reply['number']}\n";
}

// The server keeps the error text for peek-error, and chooses between a retry and burial.
$job = $queue->watchOnly('invoices')->reserve();
$error = 'the printer is out of paper';
$reply = $connection->dispatchCommand($command(sprintf('fail %d %d', $job->getId(), strlen($error)), $error));
echo $reply->getResponseName() === 'BURIED' ? "buried\n" : "next attempt in {$reply['number']} s\n";
