<?php

// The `artisan` of a Laravel application with Haricot's package. After the host and the port it
// takes any command, such as "queue:work --stop-when-empty", or "shop:order 5000" to push jobs.
// See shop/src/Order.php for what they do. SHOP_OPTIONS is the package's options, as JSON.
// With SHOP_TENANTS, each payload gets its customer as `tenant_id`. SHOP_FAILED_JOBS names a folder
// for the jobs that fail.

declare(strict_types=1);

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation;
use Illuminate\Queue\Queue;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Output\ConsoleOutput;

require __DIR__ . '/frameworks.php';

[, $_SERVER['SHOP_HOST'], $_SERVER['SHOP_PORT']] = $argv;
$app = new Foundation\Application(require __DIR__ . '/shop/install.php');
$app->singleton(Kernel::class, Foundation\Console\Kernel::class);
$app->singleton(ExceptionHandler::class, Foundation\Exceptions\Handler::class);
if ($folder = getenv('SHOP_FAILED_JOBS')) {
    $app->extend('queue.failer', fn () => new App\FailedJobFiles($folder));
}

$kernel = $app->make(Kernel::class);
$kernel->command('shop:order {orders*}', function (array $orders): void {
    if (getenv('SHOP_TENANTS')) {
        Queue::createPayloadUsing(fn ($connection, $queue, array $payload) => [
            'tenant_id' => $payload['data']['command']->order->customer,
        ]);
    }
    foreach (App\Order::make($orders) as $order) {
        dispatch(new ("App\\Jobs\\{$order->task()}")($order));
    }
});
exit($kernel->handle(new ArgvInput(array_slice($argv, 2)), new ConsoleOutput()));
