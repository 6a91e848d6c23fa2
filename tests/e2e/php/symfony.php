<?php

// Sends its arguments as messages through Symfony Messenger, and runs its worker until it is told
// to stop. Reports those that were handled.

declare(strict_types=1);

use Symfony\Component\Messenger\Bridge\Beanstalkd\Transport\BeanstalkdTransportFactory;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Stamp\DelayStamp;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;
use Symfony\Component\Messenger\Worker;

require 'Symfony/Component/Messenger/Bridge/Beanstalkd/autoload.php';

$transport = (new BeanstalkdTransportFactory())->createTransport(
    "beanstalkd://$argv[1]:$argv[2]",
    ['tube_name' => 'symfony', 'timeout' => 5],
    new PhpSerializer()
);
foreach (array_slice($argv, 3) as $text) {
    $transport->send(new Envelope((object) ['text' => $text]));
}
$seen = ['count' => $transport->getMessageCount()];
$transport->send(new Envelope((object) ['text' => 'stop'], [new DelayStamp(1000)]));

$handler = function (stdClass $message) use (&$seen, &$worker): void {
    $seen['handled'][] = $message->text;
    match ($message->text) {
        'broken' => throw new RuntimeException('rejected'),
        'deadly' => posix_kill(getmypid(), SIGKILL),
        'stop' => $worker->stop(),
        default => null,
    };
};
$handlers = new HandlersLocator([stdClass::class => [$handler]]);
$worker = new Worker(['queue' => $transport], new MessageBus([new HandleMessageMiddleware($handlers)]));
$worker->run();
echo json_encode($seen);
