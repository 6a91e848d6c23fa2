<?php

// The `bin/console` of a Symfony application with Haricot's bundle. After the host and the port it
// takes any command, such as "messenger:consume async", or "shop:order 5000" to send messages.
// See shop/src/Order.php for what they do. SHOP_OPTIONS is the package's options, as JSON.

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;

require __DIR__ . '/frameworks.php';

$_SERVER['SHOP_DSN'] = "beanstalkd://$argv[1]:$argv[2]?tube_name=symfony";
$folder = require __DIR__ . '/shop/install.php';
$kernel = new App\Kernel($folder);

$console = new Application($kernel);
$console->register('shop:order')
    ->addArgument('orders', InputArgument::IS_ARRAY)
    ->setCode(function (InputInterface $input) use ($kernel): int {
        foreach (App\Order::make($input->getArgument('orders')) as $order) {
            $kernel->getContainer()->get('bus')->dispatch(new ("App\\Message\\{$order->task()}")($order));
        }
        return 0;
    });
$console->run(new ArgvInput(array_slice($argv, 2)));
